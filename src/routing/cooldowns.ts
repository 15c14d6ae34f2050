import { digestOf } from "../core/digest.ts";
import type { Failure } from "../core/failure.ts";
import type { Issuer } from "../core/sign-in.ts";
import { expand, type System } from "../system/system.ts";

export interface Cooldown {
  until: number;
  failure: Failure;
  /** A digest of the keys in use when it began. It does not hold for a Pi that has others. */
  keys?: string;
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
  readonly #system: System;

  constructor(system: System) {
    this.#system = system;
  }

  /** Rests the scope until the reset that the failure names, or else for `fallbackMs`. */
  start(scope: Scope, { kind, message, resetMs }: Failure, fallbackMs: number): void {
    const until = Date.now() + (resetMs || fallbackMs);
    const cooldown: Cooldown = { until, failure: { kind, message, resetMs }, keys: this.#keys() };
    this.#system.store.remember(nameOf(scope), cooldown);
  }

  find(scope: Scope): Cooldown | undefined {
    const cooldown = this.#system.store.recall<Cooldown>(nameOf(scope));
    return cooldown && this.#holds(cooldown) ? cooldown : undefined;
  }

  end(scope: Scope): void {
    if (this.find(scope)) this.#system.store.forget(nameOf(scope));
  }

  /** Returns whether there were any. */
  endAll(): boolean {
    const all = this.all();
    for (const { scope } of all) this.end(scope);
    return all.length > 0;
  }

  all(): (Cooldown & { scope: Scope })[] {
    const { store } = this.#system;
    const rows = store.attempt(() =>
      store.peek((db) => db.prepare("SELECT name, value FROM facts WHERE name GLOB ?").all(`${PREFIX}*`)),
    );
    return (rows ?? [])
      .map(({ name, value }) => ({
        scope: JSON.parse(String(name).slice(PREFIX.length)),
        ...JSON.parse(String(value)),
      }))
      .filter((cooldown) => this.#holds(cooldown));
  }

  #holds({ until, keys }: Cooldown): boolean {
    return until > Date.now() && (keys === undefined || keys === this.#keys());
  }

  #keys(): string {
    const { apiKey, accounts } = this.#system.settings.current;
    const ofAccounts = accounts.flatMap(({ env }) =>
      env.GEMINI_API_KEY ? expand(env.GEMINI_API_KEY, this.#system) : [],
    );
    return digestOf([this.#system.env.GEMINI_API_KEY, apiKey, ofAccounts]).slice(0, 16);
  }
}
