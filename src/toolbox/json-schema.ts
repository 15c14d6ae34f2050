// Checks a value against a JSON Schema that a caller may have written.
import { runInNewContext } from "node:vm";
import { Value } from "typebox/value";
import { ArgumentError } from "../core/arguments.ts";
import { messageOf } from "../core/failure.ts";

export type Schema = Record<string, unknown>;

const MAX_CHECK_MS = 1000;

/** Patterns written for Python or without the `u` flag have escapes, such as `\-`, that Unicode mode refuses. */
export function patternOf(source: string): RegExp | undefined {
  try {
    return new RegExp(source, /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u.test(source) ? "u" : "");
  } catch {
    return undefined;
  }
}

/** What is wrong with `value`, if anything. */
export function faultsAgainst(schema: Schema, value: unknown): string[] {
  const compiled: Schema = JSON.parse(JSON.stringify(schema), (keyword, held) =>
    keyword === "pattern" && typeof held === "string" ? (patternOf(held) ?? held) : held,
  );
  const check = () => (Value.Check(compiled, value) ? [] : Value.Errors(compiled, value));
  try {
    // A pattern can backtrack for ever, and only a script's timeout interrupts one.
    const errors: ReturnType<typeof check> = runInNewContext("check()", { check }, { timeout: MAX_CHECK_MS });
    return errors.map(({ instancePath, message }) => `${instancePath || "/"} ${message}`);
  } catch (error) {
    throw new ArgumentError(
      "schema",
      `could not be checked (${messageOf(error)}). Simplify its patterns and references`,
      { schema: { type: "object" } },
    );
  }
}
