// HTML to Markdown: the steps, in order.
import { printable } from "../../core/text.ts";
import { type Signs, signsIn } from "../obstacles.ts";
import { commentsIn } from "./chrome.ts";
import { normalizeCode } from "./code.ts";
import { keepOnlyContent } from "./content.ts";
import { normalizeFormulas } from "./formulas.ts";
import { markdownOf } from "./markdown.ts";
import { baseOf, describingTagsIn, isDiscussion, publishedOf, refreshOf, titleOf } from "./metadata.ts";
import { markSection, SECTION_MARK, sectionNamed } from "./section.ts";
import { parseHtml } from "./tree.ts";
import { placeStreamedParts, removeUnseen } from "./visible.ts";

/** A longer page with a delayed refresh is there to be read, and is not a notice of its new address. */
const MAX_NOTICE_CHARS = 1000;
const COMMENTS = "comments";
const COMMENTS_NOTE = `Readers' comments were left out. To read them, add #${COMMENTS} to the address.`;

export interface Converted {
  title?: string;
  published?: string;
  markdown: string;
  /** A position in the first block of the section that `fragment` names. */
  sectionAt?: number;
  /** Another address that the page sends its reader on to. */
  refresh?: string;
  /** Says what was left out that a reader may want. */
  note?: string;
  signs: Signs;
}

export function convertHtml(html: string, address: string, fragment = ""): Converted {
  const url = new URL(address);
  const root = parseHtml(html);
  const tags = describingTagsIn(root);
  const base = baseOf(tags, url);
  const about = { title: titleOf(tags), published: publishedOf(tags) };
  const refresh = refreshOf(tags, base);
  const wantsComments = fragment === COMMENTS;
  const hasPosts = wantsComments || isDiscussion(tags, url);

  placeStreamedParts(root);
  normalizeFormulas(root);
  normalizeCode(root);
  const section = (wantsComments && commentsIn(root)) || (fragment ? sectionNamed(root, fragment) : undefined);
  removeUnseen(root, section);
  const signs = signsIn(html, root);
  const hadComments = !wantsComments && commentsIn(root) !== undefined;
  keepOnlyContent(root, hasPosts, section);
  if (section) markSection(root, section);

  const marked = markdownOf(root, { links: new Set(), addressOf: (reference) => addressOf(reference, base, url) });
  const [before = "", after] = marked.split(SECTION_MARK).map(printable);
  const hasMoved = refresh && !isSamePage(refresh.url, url) && (refresh.isAtOnce || marked.length < MAX_NOTICE_CHARS);
  return {
    ...about,
    markdown: before + (after ?? ""),
    sectionAt: after === undefined ? undefined : before.length,
    refresh: hasMoved ? refresh.url.href : undefined,
    note: hadComments && !commentsIn(root) ? COMMENTS_NOTE : undefined,
    signs,
  };
}

const isSamePage = (one: URL, other: URL): boolean => one.href.split("#")[0] === other.href.split("#")[0];

/** A link within the page leads to text that the reader already has, so its address is not worth the tokens. */
function addressOf(reference: string | undefined, base: URL, page: URL): string | undefined {
  const url = reference && !reference.startsWith("#") ? URL.parse(reference, base) : undefined;
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol) || isSamePage(url, page)) return undefined;
  return url.href.replaceAll("(", "%28").replaceAll(")", "%29");
}
