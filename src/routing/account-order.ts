import type { Cooldown } from "../accounts/cooldowns.ts";
import { isSameKey } from "../accounts/credentials.ts";
import { AccountHealth } from "../accounts/health.ts";
import { modelFor, withModelChoices } from "../accounts/models.ts";
import { PAYERS } from "../accounts/sign-in.ts";
import type { ChatBackend } from "../backends/agent.ts";
import { withEndpoint } from "../backends/api/endpoint.ts";
import type { Account } from "../core/account.ts";
import type { Failure } from "../core/failure.ts";
import { withFix } from "../core/fix.ts";
import { formatDuration } from "../core/text.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { PayerOrder } from "./loop.ts";

/** The accounts that one chat turn may use for one model, in order. */
export class AccountOrder implements PayerOrder {
  readonly #runtime: Runtime;
  readonly #health: AccountHealth;
  readonly #model: string;
  readonly #all: Account[];
  readonly #failures = new Map<string, Failure>();
  #left: Account[];

  constructor(runtime: Runtime, backend: Pick<ChatBackend, "accounts">, model: string) {
    this.#runtime = runtime;
    this.#health = new AccountHealth(runtime);
    this.#model = model;
    this.#all = backend.accounts();
    // A banned account keeps its place, so that the turn stops there.
    const ready = this.#all.filter((account) => !this.#cooldownOf(account) || this.#health.isBanned(account));
    const cooling = this.#byEndOfCooldown().filter((account) => !ready.includes(account));
    const throttled = cooling.filter((account) => this.#cooldownOf(account)?.failure.kind === "rate-limit");
    // A key that is listed twice is tried once.
    const usable = [...ready, ...throttled].filter(
      ({ credential }, index, all) => !all.slice(0, index).some((earlier) => isSameKey(earlier.credential, credential)),
    );
    // With none left, one request costs nothing and may find that the quota is back.
    this.#left = usable.length > 0 ? usable : cooling.slice(0, 1);
  }

  get current(): Account {
    return this.#left[0] as Account;
  }

  hasNextAfter(failure: Failure): boolean {
    return this.#nextAfter(failure).length > 0;
  }

  succeeded(): void {
    this.#health.recordSuccess(this.current, { model: this.#model });
  }

  /** Gives up on the current account. It cools down only if the fault is its own. */
  failed(failure: Failure): void {
    const account = this.current;
    const purpose = { model: this.#model };
    const hasOthers = this.#all.length > 1;
    // A short cooldown only changes the order, and an only account has no order to change.
    if (failure.kind !== "rate-limit" || hasOthers) this.#health.recordFailure(account, purpose, failure);
    const wasSent = !account.problem && failure.code !== "unpaired";
    if (failure.kind === "auth" && hasOthers && wasSent) this.#health.startCooldown(account, purpose, failure);
    this.#failures.set(account.name, this.#worded(failure));
    this.#left = [account, ...this.#nextAfter(failure)];
  }

  /** Tells the user why the turn moves on from the current account. */
  leavingNotice(failure: Failure): string {
    return `Account ${this.current.name}: ${failure.cause ?? withFix(failure, this.#runtime.commandFor)}`;
  }

  moveOn(): void {
    this.#left = this.#left.slice(1);
  }

  /** The turn's last failure, with every account's own reason where there are several. */
  explain(last: Failure): Failure {
    const reasons = this.#all.flatMap((account) => {
      const failure = this.#failures.get(account.name) ?? this.#cooldownOf(account)?.failure;
      return failure ? [`${account.name}: ${withFix(failure, this.#runtime.commandFor)}`] : [];
    });
    if (reasons.length < 2 || this.hasNextAfter(last) || last.code === "spend-limit") return this.#worded(last);
    const [first] = this.#byEndOfCooldown();
    const cooldown = first && this.#cooldownOf(first);
    const wait = cooldown && formatDuration(cooldown.until - Date.now());
    const when = cooldown?.failure.resetMs ? `in ${wait}` : `which named no reset time and is tried again in ${wait}`;
    const returns = cooldown ? ` The first to return is ${first.name}, ${when}.` : "";
    const message = [`No account could answer.${returns}`, ...reasons].join("\n");
    return { ...last, cause: undefined, fix: undefined, message };
  }

  /** A spending limit is the user's own, so it holds for every account that is billed by use. */
  #nextAfter({ code }: Failure): Account[] {
    const isBilled = ({ credential }: Account): boolean => !!credential && !PAYERS[credential.signIn].isPlan;
    return this.#left.slice(1).filter((account) => code !== "spend-limit" || !isBilled(account));
  }

  #worded(failure: Failure): Failure {
    const account = this.current;
    const model = modelFor(this.#runtime, account, this.#model);
    return withModelChoices(this.#runtime, account, model, withEndpoint(failure, account.credential));
  }

  #cooldownOf(account: Account): Cooldown | undefined {
    return this.#health.cooldown(account, { model: this.#model });
  }

  #byEndOfCooldown(): Account[] {
    const until = (account: Account): number => this.#cooldownOf(account)?.until ?? 0;
    return this.#all.toSorted((a, b) => until(a) - until(b));
  }
}
