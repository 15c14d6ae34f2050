import { existsSync } from "node:fs";
import { ToolError } from "../core/tool-error.ts";
import { realPath } from "../runtime/paths.ts";
import { checkoutOf } from "../runtime/project.ts";

/** A repository's settings could otherwise start a program of its choice, show a touched file as changed, or garble text. */
const SETTINGS = [
  "core.fsmonitor=false",
  "core.quotePath=false",
  "diff.autoRefreshIndex=true",
  "i18n.logOutputEncoding=UTF-8",
];
/** Inside a git hook these point at the hook's repository, whichever folder git is run in. */
const UNSET = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_COMMON_DIR: undefined };

/** A hook's index holds what is about to be committed, but only in the hook's own checkout. */
function hooksIndexFor(cwd: string): string | undefined {
  const index = process.env.GIT_INDEX_FILE;
  return index && checkoutOf(realPath(cwd)) === checkoutOf(process.cwd()) ? index : undefined;
}

interface GitOptions {
  signal?: AbortSignal;
  input?: string;
  env?: Record<string, string>;
}

export const gitFailure = (message: string): ToolError =>
  new ToolError("GEMINI_GIT_FAILED", "input_validation", message);

/** Returns the output as bytes, since files come in any encoding. */
export async function runGit(
  cwd: string,
  args: string[],
  { signal, input = "", env }: GitOptions = {},
): Promise<Buffer> {
  const { execa } = await import("execa");
  const result = await execa("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
    cwd,
    env: { ...UNSET, GIT_INDEX_FILE: hooksIndexFor(cwd), GIT_OPTIONAL_LOCKS: "0", ...env },
    input,
    cancelSignal: signal,
    encoding: "buffer",
    stripFinalNewline: false,
    reject: false,
  });
  signal?.throwIfAborted();
  if (!result.failed) return Buffer.from(result.stdout.buffer, result.stdout.byteOffset, result.stdout.length);
  if (result.code === "ENOENT" && existsSync(cwd))
    throw gitFailure("Folders, changes and worktrees need git. Install it.");
  if (result.isMaxBuffer) throw gitFailure("That is over 100 MB, far more than Gemini can read. Name a smaller part.");
  const said = [result.stderr, result.stdout].map((bytes) => new TextDecoder().decode(bytes).trim()).find(Boolean);
  throw gitFailure(`git ${args.find((arg) => !arg.startsWith("-"))} failed: ${said ?? result.originalMessage}`);
}

const asText = (output: Buffer): string => output.toString().replace(/\r?\n$/, "");

/** The output of a command that may well fail, or `undefined` if it did. */
export const askGit = (cwd: string, args: string[], options: GitOptions = {}): Promise<string | undefined> =>
  runGit(cwd, args, options).then(asText, () => options.signal?.throwIfAborted() ?? undefined);

/** The fields of a command's `-z` output. */
export const fieldsOf = (output: Buffer): string[] => output.toString().split("\0").slice(0, -1);

export const gitWith = (env: Record<string, string>, cwd: string, ...args: string[]): Promise<string> =>
  runGit(cwd, args, { env }).then(asText);

export const git = (cwd: string, ...args: string[]): Promise<string> => gitWith({}, cwd, ...args);

export const succeeds = (command: Promise<unknown>): Promise<boolean> =>
  command.then(
    () => true,
    () => false,
  );
