// Finds the arguments that a call ignored, by watching which ones the tool reads.
import { isRecord } from "../core/json.ts";
import type { Tool } from "./define.ts";
import type { Shape } from "./validation.ts";

export interface WatchedArguments {
  /** To give the tool, in place of the originals. */
  args: object;
  /** To call once the tool has run, with the arguments that were used on its behalf. */
  warnings(alsoUsed: readonly string[]): string[];
}

export function watchArguments({ name: toolName, parameters }: Tool, given: object): WatchedArguments {
  const read = new Set<string | symbol>();
  const args = new Proxy(given, {
    get(target, name) {
      read.add(name);
      return Reflect.get(target, name);
    },
  });
  const warnings = (alsoUsed: readonly string[]): string[] => {
    const { properties = {} }: Shape = parameters;
    const used = Object.keys(properties).filter((name) => read.has(name) || alsoUsed.includes(name));
    const unused = Object.entries(given)
      .filter(([, value]) => asksForSomething(value))
      .flatMap(([name, value]) => (used.includes(name) ? unknownFields(name, value, properties[name]) : name));
    if (unused.length === 0) return [];
    return [`${toolName} did not use ${unused.join(", ")}. This call reads ${used.join(", ") || "no arguments"}.`];
  };
  return { args, warnings };
}

const asksForSomething = (value: unknown): boolean => value !== false && !(Array.isArray(value) && value.length === 0);

/** The fields of a list's items that their schema does not have, such as `batch[].note`. */
function unknownFields(name: string, value: unknown, shape: Shape | undefined): string[] {
  const known = shape?.items?.properties;
  if (!known || !Array.isArray(value)) return [];
  const fields = new Set(value.filter(isRecord).flatMap(Object.keys));
  return [...fields].filter((field) => !Object.hasOwn(known, field)).map((field) => `${name}[].${field}`);
}
