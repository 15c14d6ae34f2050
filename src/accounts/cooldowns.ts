import type { Account } from "../core/account.ts";
import type { Failure } from "../core/failure.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { identityOf } from "./identity.ts";

export interface Cooldown {
  until: number;
  failure: Failure;
}

/** What is cooling down, such as an account's quota for one model. Its parts are stored. */
export type CooldownScope = readonly [kind: "quota" | "rest", issuerOrRoute: string, account: string, detail: string];

/** One that was stored before 0.3 has no `identity`, and is known by its name alone. */
interface StoredCooldown extends Cooldown {
  identity?: string;
}

interface Found extends Cooldown {
  name: string;
  scope: CooldownScope;
}

/** A quota is the credential's, whichever account met it. */
const subjectOf = (scope: CooldownScope): string => JSON.stringify(scope[0] === "quota" ? scope[3] : scope);

/** Cooldowns survive a restart and are shared between processes. Each holds only for the credential that met it. */
export class Cooldowns {
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Lasts until the reset that the failure names, or else for `fallbackMs`. */
  start(account: Account, scope: CooldownScope, { raw: _, ...failure }: Failure, fallbackMs: number): void {
    const until = Date.now() + (failure.resetMs || fallbackMs);
    const cooldown: StoredCooldown = { until, failure, identity: identityOf(this.#runtime, account) };
    this.#runtime.store.set(`${prefixOf(account)}:${JSON.stringify(scope)}`, cooldown);
  }

  find(account: Account, scope: CooldownScope): Cooldown | undefined {
    return this.#matching(account, scope).toSorted((a, b) => b.until - a.until)[0];
  }

  end(account: Account, scope: CooldownScope): void {
    for (const { name } of this.#matching(account, scope)) this.#runtime.store.delete(name);
  }

  /** Returns whether there were any. */
  endAll(): boolean {
    const inForce = this.#inForce();
    for (const { name } of inForce) this.#runtime.store.delete(name);
    return inForce.length > 0;
  }

  /** Those in force for the account's credential. */
  allOf(account: Account): Found[] {
    const inForce = this.#inForce();
    if (inForce.length === 0) return [];
    const identity = identityOf(this.#runtime, account);
    return inForce.filter(({ name, scope: [kind, issuer, accountName], ...stored }) => {
      const isOwn = name.startsWith(`${prefixOf(account)}:`);
      if (identity) return isOwn || stored.identity === identity;
      return isOwn && accountName === account.name && (kind === "rest" || issuer === account.issuer);
    });
  }

  #matching(account: Account, scope: CooldownScope): Found[] {
    return this.allOf(account).filter((found) => subjectOf(found.scope) === subjectOf(scope));
  }

  #inForce(): (Found & StoredCooldown)[] {
    const { store } = this.#runtime;
    return store.names("cooldown").flatMap((name) => {
      const stored = store.get<StoredCooldown>(name);
      if (!stored || stored.until <= Date.now()) return [];
      return { ...stored, name, scope: JSON.parse(name.slice(name.indexOf(":") + 1)) };
    });
  }
}

const prefixOf = ({ credential }: Account): string => `cooldown-${credential?.id ?? "none"}`;

/** Deletes the cooldowns that have ended. */
export function sweepCooldowns({ store }: Runtime, now: number): void {
  store.useIfExists((db) =>
    db.prepare("DELETE FROM facts WHERE name GLOB 'cooldown*' AND value ->> 'until' < ?").run(now),
  );
}
