// Whether an account can be used now. Chat, the tools and `status` all ask here, so they cannot disagree.

import type { Account, Readiness } from "../core/account.ts";
import { BANNED, type Failure } from "../core/failure.ts";
import { withFix } from "../core/fix.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { isBanned, recordBan } from "./bans.ts";
import { type Cooldown, type CooldownScope, Cooldowns } from "./cooldowns.ts";
import { modelFor } from "./models.ts";
import { unpairedRefusal } from "./pairing.ts";
import { failureWhenUsed } from "./readiness.ts";
import { PAYERS } from "./sign-in.ts";
import { spendRefusal } from "./spend-limits.ts";

/** How long a passing failure moves an account or a route to the end of the list. */
export const SHORT_COOLDOWN_MS = 300_000;

/** What an account is wanted for. Quotas are per model. */
export interface Purpose {
  model: string;
  isSearch?: boolean;
}

export class AccountHealth {
  readonly #runtime: Runtime;
  readonly #cooldowns: Cooldowns;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#cooldowns = new Cooldowns(runtime);
  }

  /**
   * Why nothing may be sent on the account: a ban, a fault in the user's files, a spending limit, or an endpoint that
   * is not its key's. Every request passes this. The endpoint comes last, since only it can be settled by a question.
   */
  refusal(account: Account, signIn = account.credential?.signIn): Failure | undefined {
    return this.#refusal(account, signIn !== undefined && !PAYERS[signIn].isPlan);
  }

  /** The same for a call that costs nothing, which no spending limit stops. */
  refusalOfFreeCall(account: Account): Failure | undefined {
    return this.#refusal(account, false);
  }

  #refusal(account: Account, isBilled: boolean): Failure | undefined {
    const runtime = this.#runtime;
    if (this.isBanned(account)) return BANNED;
    const { fault } = runtime.settings;
    if (fault) return { kind: "invalid", message: fault };
    return account.problem ?? (isBilled ? spendRefusal(runtime) : undefined) ?? unpairedRefusal(runtime, account);
  }

  /** What a status check found, corrected by `refusal`. */
  readiness(account: Account, found: Readiness): Readiness {
    const refusal = this.refusal(account);
    if (!refusal || (refusal.code === "unpaired" && failureWhenUsed(found))) return found;
    const state = refusal.kind === "banned" ? "banned" : refusal.code === "unpaired" ? "unconfirmed" : "disabled";
    return { ...found, state, gap: withFix(refusal, this.#runtime.commandFor) };
  }

  /** A used-up quota if there is one, or else a recent failure of the account's own. */
  cooldown(account: Account, purpose: Purpose): Cooldown | undefined {
    const found = this.#scopesOf(account, purpose).flatMap((scope) => this.#cooldowns.find(account, scope) ?? []);
    return found.find(isQuota) ?? found[0];
  }

  /** Every cooldown of the account, with the model that it is for. */
  cooldowns(account: Account): (Cooldown & { model: string })[] {
    return this.#cooldowns
      .allOf(account)
      .flatMap(({ scope: [kind, , , model = ""], until, failure }) =>
        kind === "quota" ? { until, failure, model } : [],
      );
  }

  /** Returns whether the failure was the account's own, and not the request's or the route's. */
  recordFailure(account: Account, purpose: Purpose, failure: Failure): boolean {
    // These need no cooldown: they are checked before each request.
    if (failure.code === "spend-limit" || failure.code === "unpaired") return true;
    if (failure.kind === "auth" && failure.status) this.#runtime.store.set(rejectionName(account), failure.message);
    if (failure.kind === "banned") this.recordBan(account);
    else if (failure.kind === "quota" || failure.kind === "rate-limit") this.startCooldown(account, purpose, failure);
    else return false;
    return true;
  }

  startCooldown(account: Account, purpose: Purpose, failure: Failure): void {
    const { coolDownSeconds } = this.#runtime.settings.current;
    const fallbackMs = failure.kind === "quota" ? coolDownSeconds * 1000 : SHORT_COOLDOWN_MS;
    this.#cooldowns.start(account, this.#scopesOf(account, purpose)[0], failure, fallbackMs);
  }

  recordSuccess(account: Account, purpose: Purpose): void {
    for (const scope of this.#scopesOf(account, purpose)) this.#cooldowns.end(account, scope);
    if (this.lastRejection(account)) this.#runtime.store.delete(rejectionName(account));
  }

  /** Why Google turned down the credential's last request, until one succeeds. It holds no request back. */
  lastRejection(account: Account): string | undefined {
    return this.#runtime.store.get<string>(rejectionName(account));
  }

  recordBan(account: Account): void {
    recordBan(this.#runtime, account);
  }

  isBanned(account: Account): boolean {
    return isBanned(this.#runtime, account);
  }

  /** Two names for one model share its quota. */
  #scopesOf(account: Account, purpose: Purpose): [CooldownScope, ...CooldownScope[]] {
    return scopesOf(account, { ...purpose, model: modelFor(this.#runtime, account, purpose.model) });
  }
}

/** A used-up quota rules a tool's request out. Any other cooldown only moves the account to the end of the list. */
export const isQuota = (cooldown: Cooldown | undefined): boolean => cooldown?.failure.kind === "quota";

const rejectionName = ({ credential }: Account): string => `rejection:${credential?.id}`;

/** The narrowest first. A key has a separate allowance for search, and a free one has none. */
function scopesOf(
  { issuer, name, credential }: Account,
  { model, isSearch }: Purpose,
): [CooldownScope, ...CooldownScope[]] {
  const ofModel: CooldownScope = ["quota", issuer, name, model];
  return isSearch && credential?.signIn === "api-key"
    ? [["quota", issuer, name, `${model} search`], ofModel]
    : [ofModel];
}
