// What a page says about itself.
import type { Element } from "domhandler";
import { findAll } from "domutils";
import { oneLine } from "../../core/text.ts";
import { webUrl } from "../links.ts";
import { matching, textOf } from "./tree.ts";

const TITLES = ["title:not(svg title)", "meta[property='og:title']", "h1"].map((selector) => matching(selector));
const isPublicationDate = matching(
  ...[
    "article:published_time",
    "citation_publication_date",
    "citation_date",
    "dc.date.issued",
    "dcterms.issued",
  ].flatMap((name) => [`meta[name='${name}' i]`, `meta[property='${name}' i]`]),
);
/** These can also be a comment's or a teaser's, so they come last. */
const isLikelyPublicationDate = matching(
  "[itemprop~=datePublished]",
  "meta[name=date i], meta[name='dc.date' i], meta[name=pubdate i]",
  "time[pubdate], time.published, time.dt-published",
  "article:only-of-type time[datetime]:not([class*=update], [class*=modif], [itemprop=dateModified])",
);
const isLinkedData = matching("script[type='application/ld+json']");
const isMarkedAsDiscussion = matching("[itemtype$=DiscussionForumPosting]", "[itemtype$=QAPage]");
const DISCUSSION_ADDRESS = /\b(?:forums?|community|discuss(?:ions?)?|threads?|questions|issues|pull|comments)\b/i;
const isBase = matching("base[href]");
const isRefresh = matching("meta[http-equiv=refresh i]:not(noscript meta)");
/** A later refresh is a session's time limit. */
const MAX_REFRESH_SECONDS = 30;

const DESCRIBING = new Set(["base", "h1", "meta", "script", "time", "title"]);

/** The few elements that the functions below look at, so that a large page is walked once. */
export const describingTagsIn = (root: Element): Element[] =>
  findAll(({ name, attribs }) => DESCRIBING.has(name) || "itemprop" in attribs || "itemtype" in attribs, root);

const contentOf = (element?: Element): string =>
  element ? (element.attribs.content ?? element.attribs.datetime ?? textOf(element)) : "";

export function titleOf(tags: Element[]): string | undefined {
  return TITLES.map((test) => oneLine(contentOf(tags.find(test)))).find(Boolean);
}

/** The day of publication, as YYYY-MM-DD. */
export function publishedOf(tags: Element[]): string | undefined {
  const linkedData = tags
    .filter(isLinkedData)
    .map((script) => /"datePublished"\s*:\s*"([^"]*)/.exec(textOf(script))?.[1]);
  const dates = [contentOf(tags.find(isPublicationDate)), ...linkedData, contentOf(tags.find(isLikelyPublicationDate))];
  return dates
    .map((date) =>
      /^\s*([12]\d{3})[-/](\d\d)[-/](\d\d)/
        .exec(date ?? "")
        ?.slice(1)
        .join("-"),
    )
    .find(Boolean);
}

/** What the page's relative links are relative to. */
export const baseOf = (tags: Element[], url: URL): URL => webUrl(tags.find(isBase)?.attribs.href ?? "", url) ?? url;

/** Where a `<meta http-equiv="refresh">` sends the reader on to. */
export function refreshOf(tags: Element[], base: URL): { url: URL; isAtOnce: boolean } | undefined {
  const [, seconds, target] =
    /^\s*([\d.]+)\s*[;,\s]\s*(?:url\s*=\s*)?(\S.*)/is.exec(contentOf(tags.find(isRefresh))) ?? [];
  if (!target || Number(seconds) > MAX_REFRESH_SECONDS) return undefined;
  const url = webUrl(target.trim().replace(/^(["'])(.*?)\1?$/, "$2"), base);
  return url && { url, isAtOnce: Number(seconds) < 1 };
}

/** Whether the page is a thread or a question with its answers, by its schema.org type or its address. */
export function isDiscussion(tags: Element[], { hostname, pathname }: URL): boolean {
  const types = [tags.find(isMarkedAsDiscussion)?.attribs.itemtype, ...tags.filter(isLinkedData).map(textOf)];
  return (
    types.some((type) => /DiscussionForumPosting|QAPage/.test(type ?? "")) ||
    DISCUSSION_ADDRESS.test(hostname + pathname)
  );
}
