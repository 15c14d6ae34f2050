import type { Readiness } from "../../core/account.ts";
import { FailureError } from "../../core/failure.ts";
import type { Env } from "../../core/settings.ts";
import { clip, formatDuration, isOlder, oneLine } from "../../core/text.ts";
import type { Runtime } from "../../runtime/runtime.ts";

export interface Program {
  label: string;
  command: string;
  /** Arguments that come before ours, such as the script that `node` runs. */
  args: string[];
  env: Env;
  floor: string;
  /** The commands that fix its absence and its age. */
  install: string;
  update: string;
}

export const missingMessage = ({ label, command, install }: Program): string =>
  `${label} was not found (looked for "${command}"). ${install}`;

export const tooOldMessage = ({ label, floor, update }: Program, version: string): string =>
  `${label} ${version} is too old: ${floor} or later is needed. ${update}`;

/** The program's full path. Throws if it is not installed. */
export function requireProgram({ children }: Runtime, program: Program): string {
  const file = children.find(program.command);
  if (!file) throw new FailureError({ kind: "missing", message: missingMessage(program) });
  return file;
}

/** Adds the program's version to what its files have shown, and tells too old, hung and silent apart. */
export async function withVersion(runtime: Runtime, program: Program, found: Readiness): Promise<Readiness> {
  const { path } = found;
  if (!path) return found;

  const args = [...program.args, "--version"];
  const child = await runtime.children.spawn({ file: path, args, cwd: runtime.home, env: program.env });
  child.stdin.end();
  const limitMs = runtime.settings.current.startupTimeoutMs;
  const deadline = AbortSignal.timeout(limitMs);
  deadline.addEventListener("abort", child.end);
  const [output, exit] = await Promise.all([
    child
      .lines("stdout")
      .toArray()
      .catch(() => []),
    child.exited,
  ]);

  const version = /\d+\.\d+\.\d+/.exec(output.join("\n"))?.[0];
  const byHand = `Run "${[program.command, ...args].join(" ")}" in a terminal to see why.`;
  if (version && isOlder(version, program.floor)) {
    return { ...found, state: "too-old", version, gap: tooOldMessage(program, version) };
  }
  if (version) return { ...found, version };
  if (deadline.aborted) {
    const gap = `${program.label} is installed, but slow or hung: no version in ${formatDuration(limitMs)}. ${byHand}`;
    return { ...found, state: "hung", gap };
  }
  const said = clip(oneLine(child.stderrTail()), 200);
  const gap = `${program.label} ended (${exit.description}) and printed no version${said && `: ${said}`}. ${byHand}`;
  return { ...found, state: "silent", gap };
}
