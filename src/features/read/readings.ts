// What became of each address, and how a result describes that.

import { sourceOf } from "../../citations/sources.ts";
import { type LongText, lengthOf, openingOf } from "../../core/long-text.ts";
import { formatCount } from "../../core/numbers.ts";
import { clip, oneLine } from "../../core/text.ts";
import { ToolError } from "../../core/tool-error.ts";
import type { Answer } from "../../core/tool-request.ts";
import { gapsOf, notesOf } from "../../core/warning.ts";
import type { Draft } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { fragmentOf } from "../../web/links.ts";
import { fetchFailureOf, type Page, type Picture, privateAddressesOf, type ReadPage } from "../../web/outcome.ts";
import { describePicture } from "./picture.ts";
import { askGoogle } from "./url-context.ts";

export interface Reading {
  /** `s1` is the first address, which `[1]` cites. */
  id: string;
  ranking: number;
  title: string;
  url: string;
  page: Page;
  /** Absent if neither we nor Google could read the page. */
  text?: { body: LongText; author: "page" | "url-context" };
  /** The answer that held Gemini's account. */
  answer?: Answer;
  /** Why we could not read it, and then why Google could not. */
  fetchError?: string;
}

/** Asks Google for the pages that we could not read. Throws if that leaves nothing to work on. */
export async function readingsOf(
  call: Call,
  addresses: string[],
  pages: Page[],
  question?: string,
): Promise<Reading[]> {
  const readings = await Promise.all(
    pages.map(async (page, index): Promise<Reading> => {
      const address = addresses[index] ?? page.url;
      const { id, ranking, title, url } = sourceOf(
        { url: address, title: page.outcome === "read" ? page.title : "" },
        index + 1,
      );
      const common = { id, ranking, title, url, page };
      if (page.outcome === "read") return { ...common, text: { body: page.markdown, author: "page" } };
      const fetchError = oneLine(fetchFailureOf(page));
      const picture = pictureIn(page);
      const fallback = await (picture
        ? describePicture(call, picture, question)
        : askGoogle(call, address, page, question));
      if (!fallback) return { ...common, fetchError };
      if ("failure" in fallback) return { ...common, fetchError: `${fetchError} ${fallback.failure}` };
      return {
        ...common,
        fetchError: picture ? undefined : fetchError,
        answer: fallback.answer,
        text: { body: fallback.account, author: "url-context" },
      };
    }),
  );
  if (readings.some(({ text }) => text)) return readings;
  throw new ToolError("GEMINI_FETCH_FAILED", "fetch", readings.map(({ fetchError }) => fetchError).join("\n"));
}

const pictureIn = (page: Page): Picture | undefined => (page.outcome === "unreadable" ? page.image : undefined);

/** One address and its outcome, as a line of a list. */
const outcomeLine = (reading: Reading): string =>
  `${reading.ranking}. ${reading.title}: ${clip(reading.url, 500)}\n   ${outcomeOf(reading)}`;

function outcomeOf({ url, page, text, fetchError = "" }: Reading): string {
  if (page.outcome === "read") {
    const elsewhere = page.url === url ? "" : ` at ${clip(page.url, 500)}`;
    const published = page.published ? ` Published ${page.published}.` : "";
    return `Read${elsewhere}: ${formatCount(lengthOf(page.markdown))} characters.${published}${sectionNote(url, page)}`;
  }
  if (!text) return fetchError;
  if (pictureIn(page)) return "It is a picture, so the text is Gemini's account of it.";
  return `${fetchError} Google retrieved it, so the text is Gemini's account and not the page's own.`;
}

function sectionNote(address: string, { sectionStart }: ReadPage): string {
  if (sectionStart) return ` The section that the address names starts after ${formatCount(sectionStart)} of them.`;
  return sectionStart === undefined && fragmentOf(address) ? " The section that the address names was not found." : "";
}

/** All of a report but its text. */
export function reportOn(readings: Reading[], about: object = {}): Omit<Draft, "text"> {
  const sources = readings.map(({ page, text, answer: _answer, ...source }) => ({
    ...source,
    finalUrl: oneLine(page.url),
    outcome: text?.author === "url-context" ? "read by Google" : page.outcome,
    published: page.outcome === "read" ? page.published : undefined,
    hydrated: page.outcome === "read",
    characters: text && lengthOf(text.body),
    text: text && openingOf(text.body),
    textAuthor: text?.author,
  }));
  const numbersOf = (test: (reading: Reading) => boolean): string =>
    readings.flatMap((reading) => (test(reading) ? `[${reading.ranking}]` : [])).join(", ");
  const unread = numbersOf(({ text }) => !text);
  // A picture has no text of its own to miss.
  const secondHand = numbersOf(({ page, text }) => text?.author === "url-context" && !pictureIn(page));
  const pageNotes = readings.flatMap(({ ranking, page }) =>
    page.outcome === "read" && page.note ? `[${ranking}] ${page.note}` : [],
  );
  return {
    references: ["Sources:", ...readings.map(outcomeLine)].join("\n"),
    data: { ...about, sources },
    gaps: gapsOf(
      "unread",
      unread && `Nothing here is from ${unread}, which could not be read.`,
      secondHand && `There is only Gemini's account of ${secondHand}, whose own text could not be read.`,
    ),
    notes: notesOf("source", ...pageNotes),
    pages: Object.fromEntries(readings.flatMap(({ id, text }) => (text ? [[id, text.body]] : []))),
    privateAddresses: privateAddressesOf(readings),
    answers: readings.flatMap(({ answer }) => answer ?? []),
  };
}
