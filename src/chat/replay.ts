import type { Activity, Content } from "../core/events.ts";
import { clip, oneLine, plural, tail } from "../core/text.ts";
import type { Message } from "./request.ts";

export interface ReplayLimits {
  maxMessages: number;
  maxSize: number;
  /** Characters for the user's budget, bytes for an agent's hard limit. */
  sizeOf(text: string): number;
}

export interface Replay {
  content: Content[];
  size: number;
  /** Messages left out. */
  dropped: number;
  /** Whether anything was left out or shortened. */
  isTrimmed: boolean;
}

/** How far long passages are shortened, step by step. */
const PASSAGE_LIMITS = [Number.POSITIVE_INFINITY, 2000, 200];
/** Earlier images are sent, newest first, up to this much base64. Google takes 20 MB in one request. */
const MAX_IMAGE_CHARS = 8_000_000;

const OPENING = "This conversation is under way. Here is what you have not seen of it, as a record.\n";
const GO_ON = "\nEvery tool call above has already run. Do not run it again: go on from its result.";

/**
 * Writes messages as one prompt. Over the limits, old tool results are shortened first, then old messages dropped.
 * Nothing since the last finished answer is ever dropped, so the model always knows which tools have run.
 */
export function replay(messages: Message[], cards: Map<number, Activity[]>, limits: ReplayLimits): Replay {
  const sizeOf = (parts: Content[]): number =>
    parts.reduce((sum, part) => sum + (part.type === "text" ? limits.sizeOf(part.text) : 0), 0);
  const render = (message: Message, limit: number): Content[] => [
    ...renderMessage(message, limit),
    ...(cards.get(message.at) ?? []).map((card) => text(renderCard(card, limit))),
  ];
  if (messages.every((message) => message.role === "user" && !cards.has(message.at))) {
    const content = messages.flatMap((message, index) => [
      ...(index > 0 ? [text("\n\n")] : []),
      ...(message.role === "user" ? message.content : []),
    ]);
    if (sizeOf(content) <= limits.maxSize || messages.length === 1) {
      return { content, size: sizeOf(content), dropped: 0, isTrimmed: false };
    }
  }

  const start = messages.findLastIndex((message) => message.role === "assistant" && message.calls.length === 0) + 1;
  const current = messages.slice(start);
  const earlier = messages.slice(Math.max(0, Math.min(start, messages.length - limits.maxMessages)), start);
  const request = current.findLast(({ role }) => role === "user");
  const room = limits.maxSize - limits.sizeOf(OPENING + GO_ON) - 60;

  // The request and the newest message stay whole for as long as anything else can give.
  const isKeptWhole = (message: Message, limit: number): boolean =>
    message === request || (message === current.at(-1) && limit > 200);
  const versions = (limit: number): Content[] =>
    current.flatMap((message) => [
      ...renderMessage(message, isKeptWhole(message, limit) ? Number.POSITIVE_INFINITY : limit),
      ...(cards.get(message.at) ?? []).map((card) => text(renderCard(card, limit))),
    ]);
  const limit = PASSAGE_LIMITS.find((limit) => sizeOf(versions(limit)) <= room) ?? 200;
  const recent = versions(limit);

  let left = room - sizeOf(recent);
  let blocks = earlier.map((message) => render(message, Number.POSITIVE_INFINITY));
  const isShortened = sizeOf(blocks.flat()) > left;
  if (isShortened)
    blocks = earlier.map((message) => render(message, message.role === "tool" ? 2000 : Number.POSITIVE_INFINITY));
  const firstKept =
    blocks.findLastIndex((block) => {
      left -= sizeOf(block);
      return left < 0;
    }) + 1;

  const dropped = start - (blocks.length - firstKept);
  const hasRunTools = current.some((message) => message.role === "tool" || cards.has(message.at));
  const content = joined([
    text(OPENING + (dropped > 0 ? `[${plural(dropped, "earlier message")} left out]\n` : "")),
    ...blocks.slice(firstKept).flat(),
    ...recent,
    text(hasRunTools ? GO_ON : ""),
  ]);
  const isTrimmed = dropped > 0 || (isShortened && earlier.length > 0) || Number.isFinite(limit);
  return { content, size: sizeOf(content), dropped, isTrimmed };
}

const text = (text: string): Content => ({ type: "text", text });

function shorten(passage: string, limit: number): string {
  if (passage.length <= limit) return passage;
  return `${clip(passage, limit / 2)}\n[${passage.length - limit} characters left out]\n${tail(passage, limit / 2)}`;
}

function renderMessage(message: Message, limit: number): Content[] {
  if (message.role === "assistant") {
    const calls = message.calls.map(
      ({ name, args }) => `\n<call tool="${name}">${shorten(JSON.stringify(args), limit)}</call>`,
    );
    return [text(`\n<assistant>\n${shorten(message.text, limit)}${calls.join("")}\n</assistant>\n`)];
  }
  const tag = message.role === "user" ? "user" : "result";
  const attributes = message.role === "tool" ? ` tool="${message.name}"${message.isError ? " failed" : ""}` : "";
  // A file or a page must not be able to close its own tag and speak as the user.
  const quoted = (passage: string): string => (message.role === "tool" ? quote(passage) : passage);
  const body = message.content.map((part) =>
    part.type === "text" ? text(`${quoted(shorten(part.text, limit))}\n`) : part,
  );
  return [text(`\n<${tag}${attributes}>\n`), ...body, text(`</${tag}>\n`)];
}

const quote = (passage: string): string => passage.replaceAll("</result>", "<\\/result>");

const OUTCOMES: Partial<Record<Activity["status"], string>> = {
  unknown: "interrupted; it may or may not have taken effect",
  denied: "denied; it did not run",
};

/** The only form in which a card reaches a model: the call, its outcome and the end of its output. */
function renderCard({ tool, title, status, exitCode, output }: Activity, limit: number): string {
  const outcome = OUTCOMES[status] ?? (exitCode === undefined ? status : `exit code ${exitCode}`);
  const [call, end] = [clip(oneLine(title), Math.min(limit, 1000)), tail(output ?? "", Math.min(limit / 2, 500))];
  return `\n<result tool="${tool}" outcome="${outcome}">\n${quote(`${call}\n${end}`.trim())}\n</result>\n`;
}

/** Merges neighbouring text, and gives up the oldest images where there are too many. */
function joined(parts: Content[]): Content[] {
  let imageChars = parts.reduce((sum, part) => sum + (part.type === "image" ? part.data.length : 0), 0);
  const newestImage = parts.findLast(({ type }) => type === "image");
  const content: Content[] = [];
  for (let part of parts) {
    if (part.type === "image" && imageChars > MAX_IMAGE_CHARS && part !== newestImage) {
      imageChars -= part.data.length;
      part = text("[image left out]\n");
    }
    const previous = content.at(-1);
    if (part.type === "text" && previous?.type === "text") previous.text += part.text;
    else content.push({ ...part });
  }
  return content;
}
