// Installs the scriptable agent of fake-agent-main.ts in a sandbox.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Sandbox, write } from "./sandbox.ts";

export interface Step {
  sleep?: number;
  think?: string;
  say?: string;
  times?: number;
  context?: number;
  stderr?: string;
  /** Bytes for stdout, written piece by piece. */
  rawHex?: string[];
  tool?: {
    name: string;
    args?: Record<string, any>;
    kind?: string;
    ask?: boolean;
    /** Really runs `args.CommandLine`. */
    run?: boolean;
    output?: string;
    exitCode?: number;
    diff?: { oldText?: string; newText: string };
    leaveOpen?: boolean;
  };
  /** Calls one of Pi's tools and says its result. */
  mcp?: { name: string; args?: object };
  form?: object;
  background?: string;
  transcript?: string;
  file?: { name: string; text: string };
  /** Played after the prompt has ended. */
  later?: Step[];
  hold?: "until-stopped" | "for-ever";
  die?: boolean;
  /** The JSON-RPC `result` or `error`. */
  response?: object;
}

export interface FakeConfig {
  flavour: "agy" | "gemini";
  version?: string;
  login?: "personal" | "unidentified" | "none";
  /** Uses the personal login whatever `authenticate` chose. */
  fallsBack?: boolean;
  approvalMode?: string;
  models?: string[];
  sessionId?: string;
  start?: {
    delayMs?: number;
    hang?: boolean;
    exit?: number;
    stdout?: string;
    stderr?: string;
    grandchild?: boolean;
    ignoresBridge?: boolean;
  };
  errors?: Record<string, object>;
  /** The first whose pattern matches the prompt is played. */
  turns?: { when: string; once?: boolean; steps: Step[] }[];
}

export const AGY_MODEL = "antigravity/gemini-3.8-flash";
export const AGY_ON_KEY = { providers: { antigravity: { signIn: "api-key" } } };

/** Points the sandbox at the fake. Call it before starting Pi. */
export function installFake(box: Sandbox, config: FakeConfig, folder = join(box.root, `fake-${config.flavour}`)) {
  const main = join(import.meta.dirname, "fake-agent-main.ts");
  const command = write(
    join(folder, config.flavour),
    `#!/bin/sh\nexec '${process.execPath}' '${main}' '${folder}' "$@"\n`,
    0o755,
  );
  const configure = (changes: Partial<FakeConfig>) =>
    write(join(folder, "config.json"), Object.assign(config, changes));
  configure({});
  box.env[config.flavour === "agy" ? "AGY_BINARY" : "PI_GEMINI_ACP_COMMAND"] = command;

  const logFile = join(folder, "log.jsonl");
  const log = (): any[] =>
    existsSync(logFile)
      ? readFileSync(logFile, "utf8")
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  const received = (method: string): any[] =>
    log()
      .filter((entry) => entry.method === method)
      .map(({ params }) => params);
  return {
    command,
    configure,
    log,
    received,
    /** The text of each prompt. */
    prompts: (): string[] =>
      received("session/prompt").map(({ prompt }) => prompt.map((part) => part.text ?? "").join("")),
    /** The system prompt that Gemini CLI was given for its latest session, if any. */
    system: (): string => log().findLast((entry) => "system" in entry)?.system ?? "",
    /** The arguments of each start as a server. */
    starts: (): string[][] => log().flatMap(({ argv }) => (argv && !argv.includes("--version") ? [argv] : [])),
    running: () => box.processes(/fake-agent-main/),
  };
}
