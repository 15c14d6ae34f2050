// Seeded conversations that run the same way through Pi's own Google provider and through each of our modes.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { chatSettings, isDelta } from "./chat.ts";
import { type ApiRequest, callPart, type Reply, unfinished } from "./gemini-api.ts";
import { MODEL, type Pi, startPi } from "./pi.ts";
import { createSandbox, type Sandbox, write } from "./sandbox.ts";

export type Through = "google" | "direct" | "pi" | "native";

const KINDS = ["prompt", "batch", "large", "image", "steer", "esc-in-stream", "esc-in-tool", "fork", "resume"] as const;

/** `size` is the number of calls in a batch. */
export type Step = { kind: (typeof KINDS)[number]; size: number };

export interface Run {
  /** Each model call, with the user's messages that were on Pi's branch at the end of its step. */
  calls: { request: ApiRequest; said: string[] }[];
  /** The sandbox's folder, which is in the requests and differs between runs. */
  root: string;
}

export const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
export const LARGE = `${"x".repeat(99)}\n`.repeat(400);

/** Every kind of step comes at least once, in an order that the seed decides. */
export async function scriptFor(seed: number, extraSteps = 4): Promise<Step[]> {
  const drawn = fc.record({ kind: fc.constantFrom(...KINDS), size: fc.integer({ min: 2, max: 5 }), rank: fc.nat(999) });
  const draws = await fc.sample(fc.noBias(drawn), { seed, numRuns: KINDS.length + extraSteps });
  const steps = draws.map((draw, index) => ({ ...draw, kind: KINDS[index] ?? draw.kind }));
  const plain = { kind: "prompt", size: 1 } as const;
  return [plain, plain, ...steps.toSorted((a, b) => a.rank - b.rank).map(({ kind, size }) => ({ kind, size })), plain];
}

class Player {
  readonly said: string[] = [];
  readonly #box: Sandbox;
  readonly #through: Through;
  #pi: Pi;
  #replies: Reply[] = [];
  #nextId = 0;

  constructor(box: Sandbox, through: Through) {
    this.#box = box;
    this.#through = through;
    this.#pi = this.#start();
    const answer = [[{ text: "A thought.", thought: true }], [{ text: "An answer.", thoughtSignature: "dGV4dA==" }]];
    box.api.script = ({ kind }) => (kind === "chat" ? (this.#replies.shift() ?? { chunks: answer }) : undefined);
  }

  async play({ kind, size }: Step, index: number): Promise<void> {
    const words = `USER-${index}-${kind}.`;
    const held = `touch started-${index}; until [ -e go-${index} ]; do sleep 0.02; done`;
    const repeated = (command: (n: number) => string) => Array.from({ length: size }, (_, n) => command(n));
    switch (kind) {
      case "batch":
        return this.#ask(words, [this.#run(repeated((n) => `echo RESULT-${index}-${n}`))]);
      case "large":
        // On a busy machine, the end of a long output can be lost if its command exits at once.
        return this.#ask(words, [this.#run(repeated((n) => `cat large.txt; echo RESULT-${index}-${n}; sleep 0.5`))]);
      case "image":
        return this.#ask(words, [], { images: [{ type: "image", data: PIXEL, mimeType: "image/png" }] });
      case "steer": {
        const turn = this.#ask(words, [this.#run([held])]);
        await this.#untilExists(`started-${index}`);
        this.said.push(`STEERING-${index}.`);
        await this.#pi.request("prompt", { message: `STEERING-${index}.`, streamingBehavior: "steer" });
        write(join(this.#box.project, `go-${index}`), "");
        return turn;
      }
      case "esc-in-stream":
        return this.#stop(this.#pi.next(isDelta), this.#ask(words, [unfinished("hang", "Half")]));
      case "esc-in-tool":
        return this.#stop(this.#untilExists(`started-${index}`), this.#ask(words, [this.#run([held])]));
      case "fork": {
        const { entryId, text } = (await this.#pi.request("get_fork_messages")).messages.at(-1);
        await this.#pi.request("fork", { entryId });
        this.said.length = this.said.findLastIndex((said) => text.includes(said));
        return this.#ask(words);
      }
      case "resume": {
        const { sessionFile } = await this.#pi.request("get_state");
        await this.#pi.quit();
        this.#pi = this.#start(["--session", sessionFile]);
        return this.#ask(words);
      }
      case "prompt":
        return this.#ask(words);
    }
  }

  #start(args: string[] = []): Pi {
    const model = this.#through === "google" ? "google/gemini-3.8-flash" : MODEL;
    return startPi(this.#box, { model, args: ["--tools", "read,bash,edit,write", ...args] });
  }

  #run(commands: string[]): Reply {
    const shell = { pi: "mcp_pi_bash", native: "run_shell_command" }[this.#through as string] ?? "bash";
    const parts = commands.map((command) => {
      const { functionCall, thoughtSignature } = callPart(shell, { command });
      return { functionCall: { ...functionCall, id: `call_${this.#nextId++}` }, thoughtSignature };
    });
    return { chunks: [parts] };
  }

  async #ask(words: string, replies: Reply[] = [], fields?: object): Promise<void> {
    this.#replies = replies;
    this.said.push(words);
    const { stopReason, errorMessage } = await this.#pi.ask(words, fields);
    if (stopReason === "error" && !words.includes("esc-")) throw new Error(`${words} failed: ${errorMessage}`);
  }

  async #stop(moment: Promise<unknown>, turn: Promise<void>): Promise<void> {
    await moment;
    await this.#pi.request("abort");
    await turn;
  }

  async #untilExists(name: string): Promise<void> {
    while (!existsSync(join(this.#box.project, name))) await sleep(10);
  }
}

export async function runScript(steps: Step[], through: Through): Promise<Run> {
  const settings = through === "google" ? undefined : chatSettings({ tools: through });
  const box = await createSandbox({ settings, files: { "large.txt": LARGE } });
  try {
    const player = new Player(box, through);
    const calls: Run["calls"] = [];
    for (const [index, step] of steps.entries()) {
      await player.play(step, index);
      calls.push(...box.api.chats.slice(calls.length).map((request) => ({ request, said: [...player.said] })));
    }
    return { calls, root: box.root };
  } finally {
    await box.dispose();
  }
}
