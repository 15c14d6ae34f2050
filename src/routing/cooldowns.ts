import type { Failure } from "../core/failure.ts";
import type { Issuer } from "../core/sign-in.ts";
import type { Store } from "../system/store.ts";

export interface Cooldown {
  until: number;
  failure: Failure;
}

/** What rests: an account's quota for a model, or anything else that a list of names identifies. */
export type Scope = readonly string[];

/** Chat and tasks draw on the same quota, so they share this scope. */
export const quotaScope = (program: Issuer, account: string, model: string): Scope => [
  "quota",
  program,
  account,
  model,
];

const PREFIX = "cooldown:";
const nameOf = (scope: Scope): string => PREFIX + JSON.stringify(scope);

/** Rests that survive a restart and are shared between Pi processes. */
export class Cooldowns {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Rests the scope until the reset that the failure names, or else for `fallbackMs`. */
  start(scope: Scope, { kind, message, resetMs }: Failure, fallbackMs: number): void {
    const until = Date.now() + (resetMs || fallbackMs);
    this.#store.remember(nameOf(scope), { until, failure: { kind, message, resetMs } } satisfies Cooldown);
  }

  find(scope: Scope): Cooldown | undefined {
    const cooldown = this.#store.recall<Cooldown>(nameOf(scope));
    return cooldown && cooldown.until > Date.now() ? cooldown : undefined;
  }

  end(scope: Scope): void {
    if (this.find(scope)) this.#store.forget(nameOf(scope));
  }

  all(): (Cooldown & { scope: Scope })[] {
    const rows = this.#store.peek((db) =>
      db.prepare("SELECT name, value FROM facts WHERE name GLOB ?").all(`${PREFIX}*`),
    );
    return (rows ?? [])
      .map(({ name, value }) => ({
        scope: JSON.parse(String(name).slice(PREFIX.length)),
        ...JSON.parse(String(value)),
      }))
      .filter(({ until }) => until > Date.now());
  }
}
