import { FailureError } from "../../core/failure.ts";
import type { Env } from "../../core/settings.ts";

/** The ids of the Pi processes above this one that run an agent. */
const ANCESTORS = "PI_GEMINI_ANCESTORS";

const ancestors = (env: Env): string[] =>
  (env[ANCESTORS] ?? "").split(",").filter((pid) => pid !== "" && pid !== String(process.pid));

/** Whether this Pi was started by an agent's tool, directly or through another Pi. */
export const isNested = (env: Env): boolean => env.GEMINI_CLI === "1" || ancestors(env).length > 0;

/**
 * Called before starting an agent. A subagent Pi may start its own; a Pi below that one, or inside Gemini CLI's shell,
 * may not, so no tree of CLIs can grow.
 */
export function enforceNestingLimit(env: Env): void {
  if (env.GEMINI_CLI === "1" || ancestors(env).length > 1) {
    throw new FailureError({
      kind: "missing",
      message: "This program was started by another agent, so it starts no Gemini CLI or agy. Use another model here.",
    });
  }
  // Pi's own tools start children from its environment.
  process.env[ANCESTORS] = [...ancestors(env), process.pid].join(",");
}
