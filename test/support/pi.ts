// Drives real Pi, through its real extension loader, in RPC and print mode.
import { EventEmitter } from "node:events";
import { StringDecoder } from "node:string_decoder";
import { execa } from "execa";
import { isProcessLent, runInProcess } from "./pi-in-process.ts";
import { PACKAGE, PI, type Sandbox } from "./sandbox.ts";

export const MODEL = "gemini-acp/gemini-3.8-flash";

export interface PiOptions {
  /** `null` leaves the choice to Pi. */
  model?: string | null;
  args?: string[];
  /** What to load with `-e`. The default is this package. */
  extensions?: string[];
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** For a test of the process itself: its signals, its memory, or that it exits unasked. It costs a second or two. */
  ownProcess?: boolean;
  /** A standalone Pi, to run in place of the one on Node. */
  binary?: string;
}

export function piArgs({ model = MODEL, args = [], extensions = [PACKAGE] }: PiOptions): string[] {
  return [PI, ...extensions.flatMap((path) => ["-e", path]), ...(model ? ["--model", model] : []), ...args];
}

/** The benchmark and the scripts measure and show what users run, so there Pi always has its own process. */
const IS_TEST = process.env.VITEST !== undefined;

/** In this process, unless the options say otherwise or another Pi is running in it. */
function launchPi(box: Sandbox, options: PiOptions, args: string[], onStdout = (_text: string) => {}) {
  const argv = [...piArgs(options), ...args];
  const place = { cwd: options.cwd ?? box.project, env: { ...box.env, ...options.env } };
  if (IS_TEST && !options.ownProcess && !options.binary && !isProcessLent()) {
    const { stdin, exited, stop } = runInProcess({ argv, ...place }, onStdout);
    box.beforeDisposal.push(stop);
    return { stdin, exited, pid: undefined };
  }
  const [file, fileArgs] = options.binary ? [options.binary, argv.slice(1)] : [process.execPath, argv];
  const buffer = { stdout: !args.includes("rpc") };
  const child = execa(file, fileArgs, { ...place, extendEnv: false, reject: false, buffer });
  const decoder = new StringDecoder();
  child.stdout.on("data", (chunk) => onStdout(decoder.write(chunk)));
  return { stdin: child.stdin, exited: child.then((result) => result), pid: child.pid };
}

/** `pi -p`. Resolves to `{ stdout, stderr, exitCode }`. */
export function runPi(box: Sandbox, prompt: string, options: PiOptions = {}) {
  const { stdin, exited } = launchPi(box, options, ["-p", prompt]);
  stdin.end();
  return exited;
}

export const textOf = (message): string =>
  typeof message.content === "string" ? message.content : message.content.flatMap((part) => part.text ?? []).join("");

export type Pi = ReturnType<typeof startPi>;

export function startPi(box: Sandbox, options: PiOptions = {}) {
  let unfinishedLine = "";
  const child = launchPi(box, options, ["--mode", "rpc"], (text) => {
    const lines = text.split("\n");
    lines[0] = unfinishedLine + lines[0];
    unfinishedLine = lines.pop();
    for (const line of lines) void receive(JSON.parse(line));
  });
  const arrivals = new EventEmitter().setMaxListeners(0);
  let nextId = 0;
  const send = (message: object) => child.stdin.writable && child.stdin.write(`${JSON.stringify(message)}\n`);

  const pi = {
    get pid(): number {
      if (!child.pid) throw new Error("This Pi runs in the test's process. Start it with `ownProcess: true`.");
      return child.pid;
    },
    exited: child.exited,
    /** Everything that Pi has printed. */
    events: [] as any[],
    /** Answers a dialog with `{ value }`, `{ confirmed }` or `{ cancelled: true }`. */
    onDialog: (_request): object | Promise<object> => ({ cancelled: true }),

    /** The next event that matches. Rejects if Pi exits first. */
    next(matches: (event) => unknown): Promise<any> {
      const { promise, resolve, reject } = Promise.withResolvers();
      const onExit = (stderr) => reject(new Error(`Pi exited: ${stderr}`));
      const onEvent = (event) => {
        if (!matches(event)) return;
        arrivals.off("event", onEvent).off("exit", onExit);
        resolve(event);
      };
      arrivals.on("event", onEvent).once("exit", onExit);
      promise.catch(() => {});
      return promise;
    },

    async request(type: string, fields: object = {}): Promise<any> {
      const id = String(++nextId);
      const response = pi.next((event) => event.type === "response" && event.id === id);
      send({ id, type, ...fields });
      const { success, data, error } = await response;
      if (!success) throw new Error(error);
      return data;
    },

    /** Sends a prompt and waits for the run to settle. Resolves to the last assistant message, plus its `text`. */
    async ask(message: string, fields: object = {}) {
      const start = pi.events.length;
      const settled = pi.next((event) => event.type === "agent_settled");
      await pi.request("prompt", { message, ...fields });
      await settled;
      const events = pi.events.slice(start);
      const messages = events.filter((event) => event.type === "message_end").map((event) => event.message);
      const last = messages.findLast(({ role }) => role === "assistant");
      return { ...last, text: textOf(last), messages, events };
    },

    /** Runs a slash command. Resolves to what it said. */
    async command(line: string): Promise<string> {
      const before = pi.notices().length;
      await pi.request("prompt", { message: line });
      return pi.notices().slice(before).join("\n");
    },

    notices: (): string[] => pi.events.filter((event) => event.method === "notify").map((event) => event.message),

    /** The custom entries of one type appended so far. */
    entries: (customType: string): any[] =>
      pi.events
        .filter((event) => event.type === "entry_appended" && event.entry.customType === customType)
        .map((event) => event.entry.data),

    async quit() {
      child.stdin.end();
      return pi.exited;
    },
  };

  async function receive(event): Promise<void> {
    pi.events.push(event);
    arrivals.emit("event", event);
    if (event.type === "extension_ui_request" && ["select", "confirm", "input"].includes(event.method)) {
      send({ type: "extension_ui_response", id: event.id, ...(await pi.onDialog(event)) });
    }
  }
  pi.exited.then(({ stderr }) => arrivals.emit("exit", stderr));
  return pi;
}
