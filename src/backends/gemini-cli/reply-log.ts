// Gemini CLI does not tell its client why Google ended a reply, so half an answer looks like a whole one. With
// `--record-responses` it appends each of Google's replies to a file, before it reports the end of the prompt.

import { join } from "node:path";
import type { GenerateContentResponse } from "@google/genai";
import type { Account } from "../../core/account.ts";
import type { Grounding } from "../../core/events.ts";
import { isRecord, jsonIn } from "../../core/json.ts";
import type { Command } from "../../runtime/processes/children.ts";
import { type Finish, PROMPT_BLOCKED } from "../api/finish-reason.ts";
import { groundingOf } from "../api/grounding.ts";
import { StreamedReply } from "../api/streamed-reply.ts";
import { LineReader } from "./line-reader.ts";

/** Replies that nobody asks about, such as those that call a tool, are forgotten past this many. */
const MAX_UNCLAIMED = 100;

interface LoggedReply {
  /** A search is the one call that the CLI does not stream. */
  kind: "search" | "answer";
  text: string;
  finish?: Finish;
  /** Google's own data on a search. */
  grounding: Grounding;
}

/** What Google said in one CLI process's replies. */
export class ReplyLog {
  /** For the CLI's command line. */
  readonly args: string[];
  readonly #file?: string;
  readonly #reader = new LineReader();
  #unclaimed: LoggedReply[] = [];

  /** The file goes in the command's private temp folder. */
  constructor({ credential }: Account, { env }: Pick<Command, "env">) {
    // On Code Assist, recording makes Gemini CLI 0.72 skip the account's model flags and its administrator's controls.
    const mayRecord = credential?.signIn === "api-key" || credential?.signIn === "cloud";
    this.#file = mayRecord && env.TMPDIR ? join(env.TMPDIR, "replies.jsonl") : undefined;
    this.args = this.#file ? ["--record-responses", this.#file] : [];
  }

  /** Why the latest reply with this text ended, if that is known. The file names no session, so the text is the key. */
  takeFinish(kind: LoggedReply["kind"], text: string): Finish | undefined {
    const wanted = comparable(text);
    return this.#take((reply) => reply.kind === kind && reply.text === wanted)?.finish;
  }

  /**
   * A search as Google gave it, if it was recorded. In the CLI's own text of it, a `[1]` or a list of sources that the
   * model wrote cannot be told from the CLI's.
   */
  takeSearch(logged: Grounding): { grounding: Grounding; finish?: Finish } {
    const wanted = comparable(logged.text);
    const found =
      this.#take(({ kind, text }) => kind === "search" && text === wanted) ??
      this.#take(({ kind, text }) => kind === "search" && text.startsWith(`${wanted}\n\nSources:\n`));
    if (!found) return { grounding: logged };
    const { grounding, finish } = found;
    const queries = grounding.queries.length > 0 ? grounding.queries : logged.queries;
    return { grounding: logged.text === "" ? logged : { ...grounding, queries }, finish };
  }

  #take(matches: (reply: LoggedReply) => boolean): LoggedReply | undefined {
    const replies = [...this.#unclaimed, ...this.#newLines().flatMap((line) => parseReply(line) ?? [])];
    const found = replies.findLast(matches);
    this.#unclaimed = replies.filter((reply) => reply !== found).slice(-MAX_UNCLAIMED);
    return found;
  }

  #newLines(): string[] {
    try {
      return this.#file ? this.#reader.newLines(this.#file) : [];
    } catch {
      // No reply has been recorded, so none is confirmed.
      return [];
    }
  }
}

/** The CLI adds `[n]` markers to a search's text. */
const comparable = (text: string): string => text.replace(/\[\d+\]/g, "").trim();

function parseReply(line: string): LoggedReply | undefined {
  const entry = jsonIn(line);
  if (!isRecord(entry) || !String(entry.method).startsWith("generateContent")) return undefined;
  const chunks = [entry.response].flat().filter(isRecord) as Partial<GenerateContentResponse>[];
  const reply = new StreamedReply();
  for (const chunk of chunks) reply.add(chunk);
  // The recording leaves out `promptFeedback`. Google counts the tokens of a prompt that it blocks, and sends no candidate.
  const isBlocked = chunks.some((chunk) => chunk.usageMetadata) && chunks.every((chunk) => !chunk.candidates?.length);
  const text = reply.parts.join("");
  return {
    kind: Array.isArray(entry.response) ? "answer" : "search",
    text: comparable(text),
    grounding: groundingOf(reply.parts, reply.metadata) ?? { text, queries: [], sources: [], supports: [] },
    finish: isBlocked ? { reason: PROMPT_BLOCKED, hasOutput: false } : reply.finish,
  };
}
