// The shell's streams. Only the answer goes to stdout.

import { fstatSync, writeFileSync } from "node:fs";
import { addAbortSignal } from "node:stream";
import { MEBIBYTE } from "../../core/numbers.ts";
import { clip, printable } from "../../core/text.ts";
import { UsageError } from "../../features/admin/words.ts";
import { decodeText } from "../../runtime/decode.ts";

const MAX_INPUT_MB = 10;
const SILENT_STDIN_MS = 10_000;
const CLEAR_LINE = "\r\x1b[K";

const showsProgress = (): boolean => process.stderr.isTTY && process.env.TERM !== "dumb";

export function clearProgress(): void {
  if (showsProgress()) process.stderr.write(CLEAR_LINE);
}

export function showProgress(line: string): void {
  if (showsProgress()) process.stderr.write(CLEAR_LINE + clip(line, (process.stderr.columns || 80) - 1));
}

export function print(text: string): void {
  const { stdout } = process;
  try {
    // Node's own stream does not notice when a disk fills up in the middle of a write.
    if (fstatSync(stdout.fd).isFile()) writeFileSync(stdout.fd, `${text}\n`);
    else stdout.write(`${text}\n`);
  } catch (error) {
    stdout.emit("error", error);
  }
}

export function printNote(text: string): void {
  clearProgress();
  process.stderr.write(`${printable(text)}\n`);
}

/** Whether stdin is a pipe, or a file with something in it. It does not wait to see what a pipe holds. */
export function hasPipedInput(): boolean {
  const stats = fstatSync(0);
  return stats.isFIFO() || stats.isSocket() || (stats.isFile() && stats.size > 0);
}

export async function readStdin(signal: AbortSignal): Promise<string | undefined> {
  if (process.stdin.isTTY) return undefined;
  const chunks: Buffer[] = [];
  let bytes = 0;
  // A script's stdin may stay open with nothing in it, and a slow program's looks the same.
  const waiting = setTimeout(
    printNote,
    SILENT_STDIN_MS,
    "Waiting for stdin. If nothing is piped in, add </dev/null.",
  ).unref();
  for await (const chunk of addAbortSignal(signal, process.stdin)) {
    clearTimeout(waiting);
    bytes += chunk.length;
    if (bytes > MAX_INPUT_MB * MEBIBYTE) throw new UsageError(`stdin is over ${MAX_INPUT_MB} MB. Pipe in less.`);
    chunks.push(chunk);
  }
  clearTimeout(waiting);
  const decoded = await decodeText(Buffer.concat(chunks));
  if (!decoded) throw new UsageError("stdin is not text.");
  if (decoded.note) printNote(`Note: stdin: ${decoded.note}`);
  return decoded.text.trim() ? decoded.text : undefined;
}
