// Recognises a page that stands in for the one asked for. Only a short page can be one, so that an article with a
// sign-in form in its corner, or one about paywalls, is still read.
import { wordsOfMarkdown } from "./plain-text.ts";

interface Obstacle {
  reason: string;
  maxChars: number;
  inHtml?: RegExp;
  inText?: RegExp;
}

const OBSTACLES: Obstacle[] = [
  {
    reason: "It is behind a paywall.",
    maxChars: 1500,
    // The schema.org property with which publishers mark paid articles.
    inHtml: /"isAccessibleForFree"\s*:\s*"?false/i,
    inText: /\bsubscribe (?:now )?to (?:continue|read|keep reading|unlock)|already a subscriber|subscribers only/i,
  },
  {
    reason: "It asks for a sign-in.",
    maxChars: 1000,
    inHtml: /<input\s[^<>]*type=["']?password/i,
    inText: /\b(?:sign|log) ?in to (?:continue|read|view|see)/i,
  },
  {
    reason: "It is a check for robots.",
    maxChars: 500,
    inText: /checking your browser|verify(?:ing)? (?:that )?you are (?:a )?human|are you a robot/i,
  },
  {
    reason: "It has no text without JavaScript.",
    maxChars: 300,
    inHtml: /<(?:div|main)\s[^<>]*id=["']?(?:root|app|__next)\b[^<>]*>\s*<\//i,
    inText:
      /^[\s#*]*(?:loading\W*)?$|\b(?:loading|please wait|just a moment) ?(?:\.{3}|…)|(?:enable|requires) javascript/i,
  },
];
/** Addresses can make a page's Markdown many times as long as its words. */
const MAX_MARKDOWN_CHARS = 50_000;

/** Why the page does not hold what was asked for, if it does not. */
export function obstacleIn(html: string, markdown: string): string | undefined {
  if (markdown.length > MAX_MARKDOWN_CHARS) return undefined;
  const text = wordsOfMarkdown(markdown);
  return OBSTACLES.find(
    ({ maxChars, inHtml, inText }) => text.length <= maxChars && (inHtml?.test(html) || inText?.test(text)),
  )?.reason;
}
