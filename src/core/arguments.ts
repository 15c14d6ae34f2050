import { formatCount } from "./numbers.ts";

export const MAX_QUERY_CHARS = 4000;

/** Its message names the argument, the rule that it broke, and a valid example. */
export class ArgumentError extends Error {
  /** The message without its example, for a person who typed no JSON. */
  readonly reason: string;
  readonly withExample: (other: object) => ArgumentError;

  constructor(name: string, rule: string, example: object) {
    super(`${name} ${rule}. Example: ${JSON.stringify(example)}`);
    this.reason = `${name} ${rule}.`;
    this.withExample = (other) => new ArgumentError(name, rule, other);
  }
}

export function required(name: string, value: string | undefined, example: string): string {
  if (!value?.trim()) throw new ArgumentError(name, "is required and cannot be blank", { [name]: example });
  return value;
}

export function queryOf(value: string | undefined): string {
  const example = "latest Node.js LTS";
  const query = required("query", value, example).trim();
  if (query.length <= MAX_QUERY_CHARS) return query;
  throw new ArgumentError("query", `may have at most ${formatCount(MAX_QUERY_CHARS)} characters`, { query: example });
}

/** Checks that an optional count is a whole number from 1 to 20. */
export function countUpTo20(name: string, value: number | undefined): number | undefined {
  if (value === undefined || (Number.isInteger(value) && value >= 1 && value <= 20)) return value;
  throw new ArgumentError(name, `must be a whole number from 1 to 20, not ${value}`, { [name]: 5 });
}

export function atMost<Item>(name: string, items: Item[], limit: number, example: Item): Item[] {
  if (items.length <= limit) return items;
  throw new ArgumentError(name, `may have at most ${limit} items, not ${items.length}`, { [name]: [example] });
}

/** Models fill a parameter that they do not want with `false`, 0 or something empty. */
export const asksForSomething = (value: unknown): boolean =>
  Boolean(value) && (typeof value !== "object" || Object.keys(Object(value)).length > 0);

/** Refuses a call that gives any of `names`, which it could only ignore. `when` ends "… is not used". */
export function refuseUnused<Args extends object>(
  args: Args,
  names: readonly (keyof Args & string)[],
  when: string,
  example: Args,
): void {
  const given = names.filter((name) => asksForSomething(args[name]));
  if (given.length === 0) return;
  const [verb, pronoun] = given.length > 1 ? ["are", "them"] : ["is", "it"];
  throw new ArgumentError(
    given.join(", "),
    `${verb} not used ${when}, so nothing was sent. Leave ${pronoun} out`,
    example,
  );
}
