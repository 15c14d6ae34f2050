import { formatCount } from "./numbers.ts";

// Node's stripVTControlCharacters takes quadratic time on a run of sequences that never end.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for.
const ESCAPES = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\p{Cc}]*(?:\x07|\x1b\\|\x9c)|\x1b[ -/]*[0-~]/gu;

// Every control character but tab and line feed, and the direction overrides. `\p{Cc}` is several times slower.
// biome-ignore lint/suspicious/noControlCharactersInRegex: as above.
const CONTROLS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text that is safe to print: no escape sequences, control characters or direction overrides. A CR ends a line. */
export function printable(text: string): string {
  return text.replace(ESCAPES, "").replace(/\r\n?/g, "\n").replace(CONTROLS, "");
}

/** Safe to print too, but with nothing left out: a shell runs what lies inside an escape sequence. */
export function spelledOut(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(CONTROLS, (control) => `\\u{${control.charCodeAt(0).toString(16)}}`);
}

/** Indented JSON that is safe to print. `JSON.stringify` leaves C1 controls and direction overrides as they are. */
export const printableJson = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(
    CONTROLS,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export const oneLine = (text: string): string => printable(text).replace(/\s+/g, " ").trim();

/** Those that apply, with a blank line between two. */
export const paragraphs = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n\n");

/** Without the spaces and the pair of quotes that a user put around it. */
export const unquoted = (text: string): string => text.trim().replace(/^(["'])(.*)\1$/, "$2");

/** The start of `text`, in at most `limit` characters. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).toWellFormed()}…`;
}

/** The end of `text`, in at most `limit` characters. */
export function tail(text: string, limit: number): string {
  return text.length <= limit ? text : `…${text.slice(1 - limit).toWellFormed()}`;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 120) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes >= 48 * 60) return `${Math.round(minutes / (24 * 60))} days`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const plural = (count: number, noun: string, many = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : many}`;

/** The first few names, and a count of the rest. */
export function someOf(names: string[], most = 8): string {
  const shown = names.slice(0, most).map((name) => clip(oneLine(name), 80));
  return shown.join(", ") + (names.length > most ? ` and ${formatCount(names.length - most)} more` : "");
}

/** Whether a dotted version, such as `1.5.9`, comes before `floor`. */
export const isOlder = (version: string, floor: string): boolean =>
  version.localeCompare(floor, "en", { numeric: true }) < 0;
