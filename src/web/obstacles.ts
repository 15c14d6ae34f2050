// Recognises a page that stands in for the one asked for. Only a short page can be one, so that an article with a
// sign-in form in its corner, or one about paywalls, is still read.
import type { Element } from "domhandler";
import { first, matching } from "./html/tree.ts";
import { wordsOfMarkdown } from "./plain-text.ts";

/** What a page's markup says, where its words may not. */
export type Signs = Record<"isPaid" | "asksForPassword" | "isEmptyApp", boolean>;

const isPasswordField = matching("input[type=password i]:not(:is(nav, header, aside, footer) input)");
const isEmptyApp = matching(":is(div, main):is(#root, #app, #__next):empty");

/** `visible` is the page without what is hidden, such as a form for a password manager to fill in. */
export const signsIn = (html: string, visible: Element): Signs => ({
  // The schema.org property with which publishers mark paid articles.
  isPaid: /"isAccessibleForFree"\s*:\s*"?false/i.test(html),
  asksForPassword: first(visible, isPasswordField) !== undefined,
  isEmptyApp: first(visible, isEmptyApp) !== undefined,
});

interface Obstacle {
  reason: string;
  maxChars: number;
  sign?: keyof Signs;
  inText?: RegExp;
}

const ASKS_TO_SUBSCRIBE =
  /\bsubscribe (?:now )?to (?:continue|read|keep reading|unlock)|already a subscriber|subscribers only/i;

const OBSTACLES: Obstacle[] = [
  {
    reason: "It is behind a paywall.",
    maxChars: 1500,
    sign: "isPaid",
    inText: ASKS_TO_SUBSCRIBE,
  },
  {
    reason: "It asks for a sign-in.",
    maxChars: 1000,
    sign: "asksForPassword",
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
    sign: "isEmptyApp",
    inText:
      /^[\s#*]*(?:loading\W*)?$|\b(?:loading|please wait|just a moment) ?(?:\.{3}|…)|(?:enable|requires) javascript/i,
  },
];
/** Addresses can make a page's Markdown many times as long as its words. */
const MAX_MARKDOWN_CHARS = 50_000;

/** Why the page does not hold what was asked for, if it does not. */
export function obstacleIn(signs: Signs, markdown: string): string | undefined {
  if (markdown.length > MAX_MARKDOWN_CHARS) return undefined;
  const text = wordsOfMarkdown(markdown);
  return OBSTACLES.find(
    ({ maxChars, sign, inText }) => text.length <= maxChars && ((sign && signs[sign]) || inText?.test(text)),
  )?.reason;
}

/** A paywall cuts an article off, so its words come last. */
const ENDING_CHARS = 600;

/** For a page that is too long to be only a paywall, but need not be the whole article. */
export const paywallNote = ({ isPaid }: Signs, markdown: string): string | undefined =>
  isPaid || ASKS_TO_SUBSCRIBE.test(markdown.slice(-ENDING_CHARS))
    ? "It is marked as for subscribers, so this may be only its opening."
    : undefined;
