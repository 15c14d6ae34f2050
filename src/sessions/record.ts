// How messages and cards are written when a history has to go to a model as text.
import type { Activity, Content } from "../core/events.ts";
import { clip, oneLine, tail } from "../core/text.ts";
import type { Message } from "./request.ts";

/** Earlier images are sent, newest first, up to this much base64. Google takes 20 MB in one request. */
const MAX_IMAGE_CHARS = 8_000_000;

/** A `<` that a model could read as the start of one of the record's tags, also if the next passage completes it. */
const TAG_START = /<(?=[\s/]*(?:(?:user|assistant|result|call)(?![\w-])|$))/gi;

const OUTCOMES: Partial<Record<Activity["status"], string>> = {
  unknown: "interrupted; it may or may not have taken effect",
  denied: "denied; it did not run",
};

export const text = (text: string): Content => ({ type: "text", text });

/** A file or a page must not be able to close its own tag, or to open one and speak as the user. */
const quote = (passage: string): string => passage.replace(TAG_START, "<\\");

/** A model chooses the name that it calls, so a name is untrusted too. */
const toolName = (name: string): string => clip(name.replace(/[<>"\s]/g, "_"), 200);

/** The start and end of `passage`, in about `limit` characters. */
export function shorten(passage: string, limit: number): string {
  if (passage.length <= limit) return passage;
  const half = Math.floor(limit / 2);
  return `${clip(passage, half)}\n[${passage.length - 2 * half} characters left out]\n${tail(passage, half)}`;
}

/** A message in its tags, with each of its passages shortened to `limit`. */
export function renderMessage(message: Message, limit: number): Content[] {
  const quoted = (passage: string): string => quote(shorten(passage, limit));
  if (message.role === "assistant") {
    const calls = message.calls.map(
      ({ name, args }) => `\n<call tool="${toolName(name)}">${quoted(JSON.stringify(args))}</call>`,
    );
    return [text(`\n<assistant>\n${quoted(message.text)}${calls.join("")}\n</assistant>\n`)];
  }
  const isResult = message.role === "tool";
  const tag = isResult ? "result" : "user";
  const attributes = isResult ? ` tool="${toolName(message.name)}"${message.isError ? " failed" : ""}` : "";
  const body = message.content.map((part) =>
    part.type === "text" ? text(`${isResult ? quoted(part.text) : shorten(part.text, limit)}\n`) : part,
  );
  return [text(`\n<${tag}${attributes}>\n`), ...body, text(`</${tag}>\n`)];
}

/** The only form in which a card reaches a model: the call, its outcome and the end of its output. */
export function cardDigest(
  { kind, tool, title, status, exitCode, output }: Activity,
  limit = Number.POSITIVE_INFINITY,
): string {
  const exit = exitCode === undefined ? "ran; exit code not reported" : `exit code ${exitCode}`;
  const outcome = OUTCOMES[status] ?? (kind === "command" && status === "done" ? exit : status);
  const call = clip(oneLine(title), Math.min(limit, 1000));
  const end = tail(output ?? "", Math.min(Math.floor(limit / 2), 500));
  return `\n<result tool="${toolName(tool)}" outcome="${outcome}">\n${quote(`${call}\n${end}`.trim())}\n</result>\n`;
}

/** Merges neighbouring text parts, and leaves out the oldest images if together they are too large. */
export function joined(parts: Content[]): { content: Content[]; droppedImages: number } {
  let imageChars = parts.reduce((sum, part) => sum + (part.type === "image" ? part.data.length : 0), 0);
  let droppedImages = 0;
  const newestImage = parts.findLast(({ type }) => type === "image");
  const content: Content[] = [];
  for (let part of parts) {
    if (part.type === "image" && imageChars > MAX_IMAGE_CHARS && part !== newestImage) {
      imageChars -= part.data.length;
      droppedImages++;
      part = text("[image left out]\n");
    }
    const previous = content.at(-1);
    if (part.type === "text" && previous?.type === "text") previous.text += part.text;
    else content.push({ ...part });
  }
  return { content, droppedImages };
}
