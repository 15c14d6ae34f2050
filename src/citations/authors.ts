/** Who wrote a text about a source. With `url-context`, Gemini wrote it from a page that Google fetched. */
export type Author = "page" | "gemini" | "url-context" | "caller";

/** What goes before such a text, so that nobody takes Gemini's words for a page's. */
export const AUTHOR_LABELS: Record<Author | "unknown", string> = {
  page: "The page's own text",
  gemini: "Gemini's claim, not the page's text",
  "url-context": "Gemini's account of the page, not its own text",
  caller: "Text that the caller supplied, not read from the page",
  unknown: "Stored text, which may be Gemini's and not the page's",
};
