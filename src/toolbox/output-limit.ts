// The limits that Pi sets on the output of its own tools.
const MAX_BYTES = 50 * 1024;
const MAX_LINES = 2000;

/** As much of `text` as a model is given at once, or as fits in a share of that. */
export function withinOutputLimit(text: string, share = 1): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_BYTES * share));
  return text
    .slice(0, read)
    .split("\n", MAX_LINES * share)
    .join("\n");
}

/** The share of the limit that `text` takes, by its bytes or by its lines. */
export const shareOfOutput = (text: string): number =>
  Math.max(Buffer.byteLength(text) / MAX_BYTES, text.split("\n").length / MAX_LINES);

/** The share of the limit that so many bytes are. */
export const shareOfBytes = (bytes: number): number => bytes / MAX_BYTES;

/** What a text counts towards a host's own cap. Codex shows its model a result as JSON, so escapes count. */
export const bytesShown = (text: string): number => Buffer.byteLength(JSON.stringify(text));

/** A start of `text` that is within a host's own cap, and splits no character. */
export function withinBytes(text: string, maxBytes: number): string {
  const bytes = bytesShown(text);
  if (bytes <= maxBytes || text === "") return text;
  const length = Math.max(0, Math.floor((text.length * maxBytes) / bytes));
  return withinBytes(text.slice(0, length).replace(/[\ud800-\udbff]$/, ""), maxBytes);
}
