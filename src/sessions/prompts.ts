// Fits what is sent to an agent within the user's budget and the agent's own limit.

import { type Activity, type Content, textsOf } from "../core/events.ts";
import { FailureError } from "../core/failure.ts";
import { plural } from "../core/text.ts";
import { estimatedBytes, WINDOW_TOKENS } from "../core/window.ts";
import { shorten, text } from "./record.ts";
import { type Replay, type ReplayLimits, replay } from "./replay.ts";
import type { ChatDeps, ChatRequest, Message } from "./request.ts";

const NO_LIMIT = Number.POSITIVE_INFINITY;
const OVERFLOW_ADVICE =
  "The last attempt ran out of room. Keep command and tool output small: filter it, or read it in parts.\n\n";
/** A history may fill this share of a session. With more, the new session would soon be rebuilt in its turn. */
const HISTORY_SHARE = 1 / 2;
/** However low the session limit is set, a new session gets this much history. */
const MIN_HISTORY_BYTES = 50_000;

const characters = (passage: string): number => passage.length;
const UNLIMITED: ReplayLimits = { maxMessages: NO_LIMIT, maxSize: NO_LIMIT, sizeOf: characters };

export const fits = ({ backend }: ChatDeps, content: Content[]): boolean =>
  backend.maxPromptBytes === undefined || Buffer.byteLength(textsOf(content).join("")) <= backend.maxPromptBytes;

export function requirePromptFit(deps: ChatDeps, content: Content[]): Content[] {
  if (fits(deps, content)) return content;
  const { label, maxPromptBytes = 0 } = deps.backend;
  const message = `${label} silently cuts a prompt over ${maxPromptBytes / 1024} KiB, so this one was not sent. Put the text in a file and name that.`;
  throw new FailureError({ kind: "invalid", message });
}

/** The prompt for a session that continues: the messages that it has not seen, and the cards among them. */
export function continuation(deps: ChatDeps, request: ChatRequest, unseen: Message[]): Content[] {
  return requirePromptFit(deps, render(deps, unseen, request.cards(), UNLIMITED));
}

/**
 * The instructions and first prompt for a new session, which will be replaced once it holds `maxSessionTokens`.
 * Each overflow in this turn halves the history.
 */
export function rebuild(
  deps: ChatDeps,
  request: ChatRequest,
  instructions: string,
  overflows: number,
  maxSessionTokens: number,
): { instructions: string; content: Content[] } {
  const windowTokens = request.contextWindow ?? WINDOW_TOKENS;
  if (deps.host.isSideCall) {
    const maxChars = overflows > 0 ? estimatedBytes(windowTokens) / 2 ** overflows : NO_LIMIT;
    return sideCall(deps, request, instructions, maxChars);
  }
  const [messages, cards] = [request.messages, request.cards()];
  const limits = historyLimits(deps, instructions, Math.min(windowTokens, maxSessionTokens));
  if (overflows > 0) {
    // Halving a budget that the history never filled would send the same again.
    const sent = limits.sizeOf(textsOf(replay(messages, cards, limits).content).join(""));
    limits.maxSize = Math.min(limits.maxSize, Math.max(sent, 4 * MIN_HISTORY_BYTES)) / 2 ** overflows;
  }
  const advice = overflows === 1 ? [text(OVERFLOW_ADVICE)] : [];
  return { instructions, content: requirePromptFit(deps, [...advice, ...render(deps, messages, cards, limits)]) };
}

/** The user's own limits if they saved any, and otherwise a share of the tokens that a session can hold. */
function historyLimits({ runtime }: ChatDeps, instructions: string, sessionTokens: number): ReplayLimits {
  const { maxHistoryChars, maxHistoryMessages: maxMessages = NO_LIMIT } = runtime.settings.current;
  if (maxHistoryChars !== undefined) {
    return { maxMessages, maxSize: (maxHistoryChars || NO_LIMIT) - instructions.length, sizeOf: characters };
  }
  const bytes = estimatedBytes(sessionTokens * HISTORY_SHARE) - Buffer.byteLength(instructions);
  return { maxMessages, maxSize: Math.max(MIN_HISTORY_BYTES, bytes), sizeOf: Buffer.byteLength };
}

/** A summary request holds a whole conversation. If that is too long for a prompt, it is sent in the instructions. */
function sideCall(
  deps: ChatDeps,
  request: ChatRequest,
  instructions: string,
  maxChars: number,
): { instructions: string; content: Content[] } {
  const content = render(deps, request.messages, new Map(), { ...UNLIMITED, maxSize: maxChars });
  if (fits(deps, content)) return { instructions, content };
  const whole = textsOf(content).join("");
  const share = (deps.backend.maxInstructionBytes ?? NO_LIMIT) / Buffer.byteLength(instructions + whole);
  if (share < 1) {
    deps.host.say(`A request was too long for ${deps.backend.label}, so its middle was left out.`, "warning");
  }
  return {
    instructions: `${instructions}\n\n<request>\n${shorten(whole, Math.floor(whole.length * share))}\n</request>`,
    content: [
      { type: "text", text: "Answer the request at the end of your instructions." },
      ...content.filter(({ type }) => type === "image"),
    ],
  };
}

function render(deps: ChatDeps, messages: Message[], cards: Map<number, Activity[]>, limits: ReplayLimits): Content[] {
  const { backend, host } = deps;
  let replayed = replay(messages, cards, limits);
  if (backend.maxPromptBytes && !fits(deps, [text(OVERFLOW_ADVICE), ...replayed.content])) {
    const maxSize = Math.min(backend.maxPromptBytes - OVERFLOW_ADVICE.length, limits.maxSize);
    replayed = replay(messages, cards, { ...limits, maxSize, sizeOf: Buffer.byteLength });
  }
  if (replayed.isTrimmed && !host.isSideCall && fits(deps, replayed.content)) {
    host.sayInTranscript(
      `The history went to ${backend.label} ${describeLoss(replayed)}, to stay within its limits (see ${deps.runtime.commandFor({ command: "chat" })}).`,
    );
  }
  return replayed.content;
}

function describeLoss({ dropped, shortened, droppedImages }: Replay): string {
  const losses = [
    dropped > 0 && plural(dropped, "old message"),
    droppedImages > 0 && plural(droppedImages, "old image"),
    shortened > 0 && `the middle of ${plural(shortened, "long message or result", "long messages or results")}`,
  ].filter((loss) => loss !== false);
  return `without ${new Intl.ListFormat("en").format(losses)}`;
}
