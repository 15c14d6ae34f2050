import { ToolError } from "../../core/tool-error.ts";
import type { Call } from "../../toolbox/call.ts";

/** A repository's settings could otherwise start a program of its choice, or show a touched file as changed. */
const SETTINGS = ["core.fsmonitor=false", "core.quotePath=false", "diff.autoRefreshIndex=true"];
/** Inside a git hook these point at the hook's repository, whichever folder git is run in. */
const UNSET = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_COMMON_DIR: undefined };

export const gitFailure = (message: string): ToolError =>
  new ToolError("GEMINI_GIT_FAILED", "input_validation", message);

/** Runs a git command that only reads, and returns its output as bytes, since files come in any encoding. */
export async function readGit({ signal }: Call, cwd: string, args: string[], input = ""): Promise<Buffer> {
  const { execa } = await import("execa");
  const env = { ...UNSET, GIT_OPTIONAL_LOCKS: "0" };
  const result = await execa("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
    cwd,
    env,
    input,
    cancelSignal: signal,
    encoding: "buffer",
    stripFinalNewline: false,
    reject: false,
  });
  signal?.throwIfAborted();
  if (!result.failed) return Buffer.from(result.stdout.buffer, result.stdout.byteOffset, result.stdout.length);
  if (result.code === "ENOENT")
    throw gitFailure("Reading a folder or a change needs git. Install it, or name each file.");
  if (result.isMaxBuffer) throw gitFailure("That is over 100 MB, far more than Gemini can read. Name a smaller part.");
  throw gitFailure(new TextDecoder().decode(result.stderr).trim() || `git ${args[0]} failed.`);
}

/** The output of a command that may well fail, as one line, or `undefined` if it did. */
export const askGit = (call: Call, cwd: string, args: string[]): Promise<string | undefined> =>
  readGit(call, cwd, args).then(
    (output) => output.toString().replace(/\n$/, ""),
    () => call.signal?.throwIfAborted() ?? undefined,
  );

/** The fields of a command's `-z` output. */
export const fieldsOf = (output: Buffer): string[] => output.toString().split("\0").slice(0, -1);
