// Gemini CLI's log of a session: one JSON record a line, only ever appended to. It tells what ACP does not. The format
// is private (this is 0.72's), so anything unexpected in it reads as "not known", and the chat rebuilds instead.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { isRecord, jsonIn } from "../../core/json.ts";
import type { PromptFate } from "../../core/session.ts";
import { LineReader } from "./line-reader.ts";

interface LogRecord {
  id?: string;
  type?: string;
  content?: unknown;
  toolCalls?: { id: string; name?: string; result?: { functionResponse?: { response?: { output?: unknown } } }[] }[];
  $rewindTo?: string;
  $patch?: { removeIds?: string[] };
  $set?: { messages?: { id?: string }[] };
}

/** What the CLI puts in place of a masked result, a collapsed result and a dropped image, as spelled in JSON. */
const TRIMMED = /<tool_output_masked>\\n|previous turn: \d+ bytes omitted|"text":"\[Binary content omitted/;

/** Enough of a command's result to hold the lines that the CLI adds to it. */
const RESULT_TAIL_CHARS = 1000;

/** The CLI finds a session's log by the end of its name. */
const suffixOf = (sessionId: string): string => `-${sessionId.slice(0, 8)}.jsonl`;

const isPrompt = ({ type, content }: LogRecord): boolean =>
  type === "user" && Array.isArray(content) && !content.some((part) => part?.functionResponse);

/** Follows one session's log as it grows. */
export class SessionLog {
  readonly #folder: () => string | undefined;
  readonly #sessionId: string;
  readonly #reader = new LineReader();
  /** The end of what each of the latest prompt's commands told the model, by call id. */
  readonly #commandResults = new Map<string, string>();
  #file?: string;
  /** The ids of the latest prompt's messages, its own first. */
  #promptMessages: string[] = [];
  #fate: PromptFate = "unknown";
  #isTrimmed = false;

  constructor(folder: () => string | undefined, sessionId: string) {
    this.#folder = folder;
    this.#sessionId = sessionId;
  }

  get file(): string | undefined {
    const folder = this.#file ? undefined : this.#folder();
    if (folder && fs.existsSync(folder)) {
      const name = fs.readdirSync(folder).find((name) => name.endsWith(suffixOf(this.#sessionId)));
      this.#file = name && join(folder, name);
    }
    return this.#file;
  }

  /** Whether the CLI has cut old results or images out of the history. */
  get isTrimmed(): boolean {
    this.#catchUp();
    return this.#isTrimmed;
  }

  /**
   * What became of a cancelled prompt. The CLI keeps one that was in a tool call, and rolls back one that was in a
   * model call. Which of the two a cancel met cannot be told from outside, since the CLI may have just moved on.
   */
  get promptFate(): PromptFate {
    this.#catchUp();
    return this.#fate;
  }

  /** Absent until the CLI has logged it. */
  commandResult(callId: string): string | undefined {
    this.#catchUp();
    return this.#commandResults.get(callId);
  }

  /** Call this before each prompt. */
  beginPrompt(): void {
    this.#catchUp();
    this.#commandResults.clear();
    this.#promptMessages = [];
    this.#fate = "unknown";
  }

  #catchUp(): void {
    try {
      const { file } = this;
      for (const line of file ? this.#reader.newLines(file) : []) {
        const record = jsonIn(line);
        if (!isRecord(record)) continue;
        this.#apply(record);
        if (record.$patch && TRIMMED.test(line)) this.#isTrimmed = true;
      }
    } catch {
      this.#fate = "unknown";
    }
  }

  #apply(record: LogRecord): void {
    for (const { id, name, result } of record.toolCalls ?? []) {
      const output = name === "run_shell_command" && result?.[0]?.functionResponse?.response?.output;
      if (typeof output === "string") this.#commandResults.set(id, output.slice(-RESULT_TAIL_CHARS));
    }
    if (isPrompt(record)) {
      this.#promptMessages = [];
      this.#fate = "kept-without-last-results";
    }
    if (this.#fate === "unknown") return;
    if (record.id) this.#promptMessages.push(record.id);
    const [promptId = ""] = this.#promptMessages;
    const isRolledBack =
      (record.$rewindTo !== undefined && this.#promptMessages.indexOf(record.$rewindTo) <= 0) ||
      record.$patch?.removeIds?.includes(promptId) ||
      record.$set?.messages?.every(({ id }) => id !== promptId);
    if (isRolledBack) this.#fate = "forgotten";
  }
}

/**
 * Puts a saved log where `session/load` will find it, and returns the id to load. The id is new, because the CLI goes
 * on writing to the log, and another Pi may have the original session open.
 */
export function restoreLog(savedLog: string, folder: string): string {
  const sessionId = randomUUID();
  const time = new Date().toISOString().slice(0, 16).replaceAll(":", "-");
  const file = join(folder, `session-${time}${suffixOf(sessionId)}`);
  fs.mkdirSync(folder, { recursive: true });
  fs.copyFileSync(savedLog, file);
  fs.appendFileSync(file, `${JSON.stringify({ $set: { sessionId } })}\n`);
  return sessionId;
}
