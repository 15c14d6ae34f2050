import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expand, type System } from "./system.ts";

/** Strings must come from a fixed vocabulary of ours, never from a user, a model or a program. */
export type Trace = (event: string, fields?: Record<string, string | number | boolean | undefined>) => void;

/** A metadata-only JSONL trace, written when a trace file is named or `GCS_DEBUG` is set. */
export function createTrace(system: System): Trace {
  const { traceFile, debug } = system.settings.current;
  if (!traceFile && !debug) return () => {};
  const file = traceFile ? expand(traceFile, system) : join(system.root, "debug.log");
  return (event, fields) => {
    const line = JSON.stringify({ time: new Date().toISOString(), pid: process.pid, event, ...fields });
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      appendFileSync(file, `${line}\n`, { mode: 0o600 });
    } catch {
      // A trace that cannot be written must not fail the work that it describes.
    }
  };
}
