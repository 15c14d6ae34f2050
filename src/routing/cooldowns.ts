import { digestOf } from "../core/digest.ts";
import type { Failure } from "../core/failure.ts";
import type { Issuer } from "../core/sign-in.ts";
import { expand, type System } from "../system/system.ts";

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

/** Rests that survive a restart and are shared between Pi processes. */
export class Cooldowns {
  readonly #system: System;

  constructor(system: System) {
    this.#system = system;
  }

  /** Rests the scope until the reset that the failure names, or else for `fallbackMs`. */
  start(scope: Scope, { kind, message, resetMs }: Failure, fallbackMs: number): void {
    const until = Date.now() + (resetMs || fallbackMs);
    this.#system.store.remember(this.#nameOf(scope), { until, failure: { kind, message, resetMs } } satisfies Cooldown);
  }

  find(scope: Scope): Cooldown | undefined {
    const cooldown = this.#system.store.recall<Cooldown>(this.#nameOf(scope));
    return cooldown && cooldown.until > Date.now() ? cooldown : undefined;
  }

  end(scope: Scope): void {
    if (this.find(scope)) this.#system.store.forget(this.#nameOf(scope));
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
      store.peek((db) => db.prepare("SELECT name FROM facts WHERE name GLOB ?").all(`${PREFIX}*`)),
    );
    return (rows ?? []).flatMap(({ name }) => {
      const scope: Scope = JSON.parse(String(name).slice(PREFIX.length)).slice(0, -1);
      const cooldown = name === this.#nameOf(scope) && this.find(scope);
      return cooldown ? { scope, ...cooldown } : [];
    });
  }

  /** A rest does not hold for a Pi that has other keys. */
  #nameOf(scope: Scope): string {
    const { env, settings } = this.#system;
    const { apiKey, accounts } = settings.current;
    const ofAccounts = accounts.flatMap(({ env }) => expand(env.GEMINI_API_KEY ?? "", this.#system) || []);
    const keys = digestOf([env.GEMINI_API_KEY, env.GOOGLE_API_KEY, apiKey, ofAccounts]).slice(0, 16);
    return PREFIX + JSON.stringify([...scope, keys]);
  }
}
