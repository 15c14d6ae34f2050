import type { LongText } from "../core/long-text.ts";
import { clip } from "../core/text.ts";

/** `data` is in base64. */
export type Picture = { mimeType: string; data: string };
/** The page arrived, but its words could not be had. If it is an `image`, Gemini can still look at it. */
export type Unreadable = { outcome: "unreadable"; reason: string; image?: Picture };

export interface Readable<Text = LongText> {
  outcome: "read";
  title?: string;
  /** The day of publication that the page gives, as YYYY-MM-DD. */
  published?: string;
  markdown: Text;
  /** Where in `markdown` the address's `#section` starts, if it names one that is there. */
  sectionStart?: number;
  /** Ours, and says what of the page is missing from `markdown`. */
  note?: string;
}

export type Contents<Text = LongText> = Readable<Text> | Unreadable;
/** The page only sends its reader on to `address`. */
export type Moved = { outcome: "moved"; address: string };

export interface Location {
  /** The final address, after redirects. */
  url: string;
  /** Whether every address on the way was public and carried no credential. No other may be passed to Google. */
  isPublic: boolean;
  /** The HTTP status, if that is why the fetch failed. */
  status?: number;
}

/** What became of an address. */
export type Page = Location & (Contents | { outcome: "not fetched"; reason: string });
export type ReadPage = Extract<Page, { outcome: "read" }>;

/** The first and last address of each page that Google is not to learn of. */
export const privateAddressesOf = (sources: { url: string; page?: Page }[]): string[] => [
  ...new Set(sources.flatMap(({ url, page }) => (page && !page.isPublic ? [url, page.url] : []))),
];

export const fetchFailureOf = ({ outcome, url, reason }: Exclude<Page, ReadPage>): string =>
  `Could not ${outcome === "unreadable" ? "read" : "fetch"} ${clip(url, 200)}. ${reason}`;
