// How a call meets the screen: its arguments on the way in, and the notes on what was held back.

import { isRecord } from "../core/json.ts";
import { someOf } from "../core/text.ts";
import { type Gap, gapsOf, type Note, notesOf } from "../core/warning.ts";
import type { LeftOut, Reason } from "../workspace/files/file.ts";
import type { Masked, Screen } from "../workspace/screen/screen.ts";

const NAMES_PER_NOTE = 5;
/** A review says what it covered, so it names more. */
export const MANY_NAMES = 40;
/** These say where to find something, so they must stay as written. What is sent or stored of them is masked then. */
const LOCATORS = ["url", "urls", "paths", "cwd", "git", "base", "imageDataBase64"];

/** Screens each text under its own name, before a tool can cut it, quote it or check a quotation against it. */
export async function screenArguments<T>(screen: Screen, value: T, name = ""): Promise<T> {
  if (typeof value === "string") return (await screen.passText(name, value)) as T;
  if (!isRecord(value) && !Array.isArray(value)) return value;
  const entries: [string, unknown][] = [];
  for (const [key, item] of Object.entries(value)) {
    entries.push([
      key,
      LOCATORS.includes(key) ? item : await screenArguments(screen, item, name ? `${name}.${key}` : key),
    ]);
  }
  return (Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries)) as T;
}

export const listing = (heading: string, names: string[], most = NAMES_PER_NOTE): string =>
  `${heading}: ${someOf([...new Set(names)], most)}.`;

/** Names what was not sent, with a message for each reason. */
export const leftOutMessages = (leftOut: LeftOut[], most?: number): string[] =>
  [...Map.groupBy(leftOut, ({ reason }) => reason)].map(([reason, group]) =>
    listing(
      `Left out (${reason})`,
      group.map(({ path }) => path),
      most,
    ),
  );

/** These files were wanted, and no standing rule of the user's or of ours keeps them back. */
const UNREAD: Reason[] = [
  "unreadable",
  "unresolved conflicts",
  "outside the working folder",
  "by an ignore file that the change edits",
  "moved from an excluded path",
];
const isUnread = ({ reason }: LeftOut): boolean => UNREAD.includes(reason);

export const leftOutGaps = (leftOut: LeftOut[]): Gap[] =>
  gapsOf("unread", ...leftOutMessages(leftOut.filter(isUnread)));

export const leftOutNotes = (leftOut: LeftOut[], most?: number): Note[] =>
  notesOf(
    "left-out",
    ...leftOutMessages(
      leftOut.filter((file) => !isUnread(file)),
      most,
    ),
  );

export const heldBackNotes = ({ leftOut, masked }: Screen): Note[] => [
  ...leftOutNotes(leftOut),
  ...notesOf("masked", ...maskedMessages(masked)),
];

/** Says where each kind of secret was masked. */
export const maskedMessages = (masked: Masked[]): string[] =>
  [...Map.groupBy(masked, ({ kind }) => kind)].map(([kind, group]) =>
    listing(
      `Masked (${kind})`,
      [...Map.groupBy(group, ({ path }) => path)].flatMap(([path, found]) => placesIn(path, found)),
    ),
  );

/** A run of lines, such as a private key's, is named by its first. */
function placesIn(path: string, found: Masked[]): string[] {
  const lines = new Set(found.flatMap(({ line }) => line ?? []));
  return lines.size > 0 ? [...lines].filter((line) => !lines.has(line - 1)).map((line) => `${path}:${line}`) : [path];
}
