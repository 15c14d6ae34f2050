// What a page says about itself.
import type { Element } from "domhandler";
import { oneLine } from "../../core/text.ts";
import { webUrl } from "../links.ts";
import { first, matching, outermost, textOf } from "./tree.ts";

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
  "time[pubdate], time.published, .dt-published",
  "article:only-of-type time[datetime]:not([class*=update], [class*=modif], [itemprop=dateModified])",
);
const isLinkedData = matching("script[type='application/ld+json']");
const isMarkedAsDiscussion = matching("[itemtype$=DiscussionForumPosting]", "[itemtype$=QAPage]");
const DISCUSSION_ADDRESS = /\b(?:forums?|community|discuss(?:ions?)?|threads?|questions|issues|pull|comments)\b/i;
const isBase = matching("base[href]");
const isRefresh = matching("meta[http-equiv=refresh i]:not(noscript meta)");
/** A later refresh is a session's time limit. */
const MAX_REFRESH_SECONDS = 30;

const contentOf = (element?: Element): string =>
  element ? (element.attribs.content ?? element.attribs.datetime ?? textOf(element)) : "";

export function titleOf(root: Element): string | undefined {
  return TITLES.map((test) => oneLine(contentOf(first(root, test)))).find(Boolean);
}

/** The day of publication, as YYYY-MM-DD. */
export function publishedOf(root: Element): string | undefined {
  const linkedData = outermost(root, isLinkedData).map(
    (script) => /"datePublished"\s*:\s*"([^"]*)/.exec(textOf(script))?.[1],
  );
  const dates = [
    contentOf(first(root, isPublicationDate)),
    ...linkedData,
    contentOf(first(root, isLikelyPublicationDate)),
  ];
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
export const baseOf = (root: Element, url: URL): URL => webUrl(first(root, isBase)?.attribs.href ?? "", url) ?? url;

/** Where a `<meta http-equiv="refresh">` sends the reader on to. */
export function refreshOf(root: Element, base: URL): { url: URL; isAtOnce: boolean } | undefined {
  const [, seconds, target] =
    /^\s*([\d.]+)\s*[;,\s]\s*(?:url\s*=\s*)?(\S.*)/is.exec(contentOf(first(root, isRefresh))) ?? [];
  if (!target || Number(seconds) > MAX_REFRESH_SECONDS) return undefined;
  const url = webUrl(target.trim().replace(/^(["'])(.*?)\1?$/, "$2"), base);
  return url && { url, isAtOnce: Number(seconds) < 1 };
}

/** Whether the page is a thread or a question with its answers, by its schema.org type or its address. */
export function isDiscussion(root: Element, { hostname, pathname }: URL): boolean {
  const types = [first(root, isMarkedAsDiscussion)?.attribs.itemtype, ...outermost(root, isLinkedData).map(textOf)];
  return (
    types.some((type) => /DiscussionForumPosting|QAPage/.test(type ?? "")) ||
    DISCUSSION_ADDRESS.test(hostname + pathname)
  );
}
