import { isIP } from "node:net";
import type { Grant } from "../core/policy.ts";
import { clip, oneLine, unquoted } from "../core/text.ts";

export interface Salvaged<T> {
  value: T;
  /** A sentence for each part that could not be read. */
  faults: string[];
}

/** Reads one kind of value, from the file, a variable or a command alike. */
export interface SettingType<T> {
  /** Completes "must be …". */
  expected: string;
  choices?: readonly string[];
  /** JSON Schema for the usual way to write the value in the file. `parse` accepts more. */
  schema: object;
  /** Returns `undefined` for a wrong value. */
  parse(value: unknown): T | undefined;
  /** For a value with parts, which `parse` refused: keeps the good parts, and allows nothing for the bad ones. */
  salvage?(value: unknown): Salvaged<T> | undefined;
}

/** The key of `record` that is `name` in any letter case. */
export const keyLike = (record: object, name: string): string | undefined =>
  Object.hasOwn(record, name) ? name : Object.keys(record).find((key) => key.toLowerCase() === name.toLowerCase());

export const fieldOf = (record: Record<string, unknown>, name: string): unknown =>
  record[keyLike(record, name) ?? name];

const word = (value: unknown): string => (typeof value === "object" ? "" : String(value).trim().toLowerCase());

export const flag: SettingType<boolean> = {
  expected: "true or false",
  choices: ["on", "off"],
  schema: { type: "boolean" },
  parse(value) {
    if (["true", "on", "yes", "1"].includes(word(value))) return true;
    return ["false", "off", "no", "0"].includes(word(value)) ? false : undefined;
  },
};

export const text: SettingType<string> = {
  expected: "text",
  schema: { type: "string" },
  parse: (value) => (typeof value === "string" ? value.trim() : undefined),
};

export const dollars: SettingType<number> = {
  expected: "an amount in dollars, such as 5 or 2.50",
  schema: { type: "number", minimum: 0 },
  parse(value) {
    const amount = typeof value === "number" ? value : Number(/^\$?\s*(\d+\.?\d*|\.\d+)$/.exec(word(value))?.[1]);
    return Number.isFinite(amount) && amount >= 0 ? amount : undefined;
  },
};

export const addressRange: SettingType<string> = {
  expected: "an address or a range like 198.18.0.0/15",
  schema: { type: "string", pattern: "^[0-9A-Fa-f.:]+(/[0-9]+)?$" },
  parse(value) {
    const [range, address = "", bits = 0] = /^([^/]+)(?:\/(\d+))?$/.exec(text.parse(value) ?? "") ?? [];
    return isIP(address) && Number(bits) <= (isIP(address) === 4 ? 32 : 128) ? range : undefined;
  },
};

/** The default maximum is the longest delay that a timer takes. */
export const count = (min = 0, max = 2 ** 31 - 1): SettingType<number> => ({
  expected: `a whole number from ${min} to ${max}`,
  schema: { type: "integer", minimum: min, maximum: max },
  parse(value) {
    const number = /^\d+$/.test(word(value)) ? Number(value) : Number.NaN;
    return number >= min && number <= max ? number : undefined;
  },
});

export const fraction: SettingType<number> = {
  expected: "a number from 0 to 1",
  schema: { type: "number", minimum: 0, maximum: 1 },
  parse: (value) => (/^(0?\.\d+|0|1(\.0+)?)$/.test(word(value)) ? Number(value) : undefined),
};

export const choice = <const T extends string>(...choices: T[]): SettingType<T> => ({
  expected: `one of ${choices.join(", ")}`,
  choices,
  schema: { enum: choices },
  // `true` and `false` are how people write `on` and `off` in JSON.
  parse: (value) => choices.find((name) => name === (value === true ? "on" : value === false ? "off" : word(value))),
});

export function list<T>(item: SettingType<T>, separator = /,/): Required<Omit<SettingType<T[]>, "choices">> {
  const salvage = (value: unknown): Salvaged<T[]> | undefined => {
    const items = typeof value === "string" ? value.split(separator).map(unquoted).filter(Boolean) : value;
    if (!Array.isArray(items)) return undefined;
    const parsed = items.map(item.parse);
    const faults = items.flatMap((written, index) =>
      parsed[index] === undefined
        ? `the list cannot hold ${clip(oneLine(JSON.stringify(written)), 80)}. Each item must be ${item.expected}.`
        : [],
    );
    return { value: parsed.filter((entry) => entry !== undefined), faults };
  };
  const parse = (value: unknown): T[] | undefined => {
    const read = salvage(value);
    return read?.faults.length === 0 ? read.value : undefined;
  };
  return {
    expected: `a list, each item ${item.expected}`,
    schema: { type: "array", items: item.schema },
    parse,
    salvage,
  };
}

export const grant: SettingType<Grant> = {
  expected: "on, off or ask",
  choices: ["on", "ask", "off"],
  schema: { enum: [true, false, "ask"] },
  parse: (value) => (word(value) === "ask" ? "ask" : flag.parse(value)),
};
