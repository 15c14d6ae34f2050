// Runs Pi's own `main` in this process, which saves loading Pi for each test. Pi takes its environment, folder,
// arguments and streams from `process`, so these are lent to one Pi at a time and taken back when it exits.
import { join } from "node:path";
import { PassThrough, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { format } from "node:util";
import { PI_PACKAGE } from "./sandbox.ts";

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string | undefined>;
}

type Stream = "stdout" | "stderr";

let receive: ((stream: Stream, text: string) => void) | undefined;

export const isProcessLent = (): boolean => receive !== undefined;

const outputTo = (stream: Stream) =>
  new Writable({
    write(chunk, _encoding, done) {
      receive?.(stream, String(chunk));
      done();
    },
  });

/** Pi keeps the first streams that it sees, so every run shares these. */
const OUTPUTS = { stdout: outputTo("stdout"), stderr: outputTo("stderr") };

function replaceEnv(env: Launch["env"]): void {
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}

/** Returns the way to undo it. */
function override(target: object, values: object): () => void {
  const before = Object.keys(values).map((key) => [key, Object.getOwnPropertyDescriptor(target, key)]);
  for (const [key, value] of Object.entries(values)) {
    Object.defineProperty(target, key, { value, configurable: true, writable: true });
  }
  return () => Object.defineProperties(target, Object.fromEntries(before));
}

function lendProcess({ argv, cwd, env }: Launch, stdin: PassThrough, exit: (code?: number) => void): () => void {
  const before = { env: { ...process.env }, cwd: process.cwd(), title: process.title };
  const handlers = ["SIGTERM", "SIGHUP"].map((signal) => ({ signal, ours: process.listeners(signal) }));
  const complain = (...parts: unknown[]) => receive?.("stderr", `${format(...parts)}\n`);
  const restoreProcess = override(process, { ...OUTPUTS, stdin, exit, argv: [process.execPath, ...argv] });
  const restoreConsole = override(console, { error: complain, warn: complain });
  replaceEnv(env);
  process.chdir(cwd);
  process.title = "pi";
  return () => {
    restoreProcess();
    restoreConsole();
    replaceEnv(before.env);
    process.chdir(before.cwd);
    process.title = before.title;
    process.exitCode = undefined;
    for (const { signal, ours } of handlers) {
      for (const handler of process.listeners(signal)) if (!ours.includes(handler)) process.off(signal, handler);
    }
  };
}

/** Pi points `fetch` at the proxy in its environment. Returns the way to point it back. */
function saveDispatchers(): () => void {
  const keys = Object.getOwnPropertySymbols(globalThis).filter((key) =>
    String(key).includes("undici.globalDispatcher"),
  );
  const saved = Object.fromEntries(keys.map((key) => [key, globalThis[key]]));
  return () => Object.assign(globalThis, saved);
}

export function runInProcess(launch: Launch, onStdout: (text: string) => void) {
  const stdin = new PassThrough();
  const output = { stdout: "", stderr: "" };
  const { promise: exited, resolve } = Promise.withResolvers<typeof output & { exitCode: number }>();
  let hasExited = false;
  let restoreDispatchers = () => {};

  function finish(exitCode = Number(process.exitCode ?? 0)): void {
    if (hasExited) return;
    hasExited = true;
    receive = undefined;
    takeProcessBack();
    restoreDispatchers();
    const [stdout, stderr] = [output.stdout, output.stderr].map((text) => text.replace(/\n$/, ""));
    setImmediate(resolve, { exitCode, stdout, stderr });
  }

  const takeProcessBack = lendProcess(launch, stdin, (code) => {
    finish(code);
    // Once RPC mode reads its input, exiting is the last thing it does. Anywhere else, `main` must be stopped.
    const isServing = launch.argv.includes("rpc") && stdin.readableFlowing !== null;
    if (!isServing) throw new Error("Pi exited.");
  });
  receive = (stream, text) => {
    output[stream] += text;
    // As through a pipe, so that no answer reaches Pi in the middle of what it is doing.
    if (stream === "stdout") setImmediate(onStdout, text);
  };

  async function main(): Promise<void> {
    const pi = await import(pathToFileURL(join(PI_PACKAGE, "dist/bundle/index.js")).href);
    restoreDispatchers = saveDispatchers();
    await pi.main(launch.argv.slice(1));
  }
  main().then(
    () => finish(),
    (error) => {
      output.stderr += error.stack;
      finish(1);
    },
  );

  /** Asks Pi to quit, and takes the process back from one that does not. */
  async function stop(): Promise<void> {
    stdin.end();
    const deadline = setTimeout(() => finish(1), 10_000);
    await exited;
    clearTimeout(deadline);
  }
  return { stdin, exited, stop };
}
