import { type Cooldown, type CooldownScope, Cooldowns } from "../accounts/cooldowns.ts";
import { AccountHealth, isQuota, type Purpose, SHORT_COOLDOWN_MS } from "../accounts/health.ts";
import type { Failure, FailureKind } from "../core/failure.ts";
import type { ToolRequest } from "../core/tool-request.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { type Route, setupFailure } from "./routes.ts";

/** These say something about the request, and nothing about the route. */
const REQUEST_FAULTS: FailureKind[] = ["invalid", "refused", "empty", "overflow", "cancelled"];
const REQUEST_FAULT_CODES: Failure["code"][] = ["no-model", "media", "over-minute-quota"];

export type RequestKind = Pick<ToolRequest, "kind" | "model">;

/** Whether a route can be used now: its account's health, and the route's own recent failures. */
export class RouteHealth {
  readonly accounts: AccountHealth;
  readonly #cooldowns: Cooldowns;

  constructor(runtime: Runtime) {
    this.accounts = new AccountHealth(runtime);
    this.#cooldowns = new Cooldowns(runtime);
  }

  /** Why no request of this kind is sent on the route, if none is. */
  refusal(route: Route, request: RequestKind): Failure | undefined {
    const cooldown = this.accounts.cooldown(route.account, purposeOf(request));
    const refusal = setupFailure(route) ?? this.accounts.refusal(route.account);
    // Nobody is asked about the endpoint of a key that is out of quota.
    return isQuota(cooldown) && (!refusal || refusal.code === "unpaired") ? cooldown?.failure : refusal;
  }

  cooldown(route: Route, request: RequestKind): Cooldown | undefined {
    return (
      this.accounts.cooldown(route.account, purposeOf(request)) ??
      this.#cooldowns.find(route.account, routeScope(route, request))
    );
  }

  /** A route that failed recently goes last, unless its account is banned: a request must stop there. */
  inOrder(routes: Route[], request: RequestKind): Route[] {
    const deferred = routes.filter((route) => {
      const cooldown = this.cooldown(route, request);
      return cooldown !== undefined && !isQuota(cooldown) && !this.accounts.isBanned(route.account);
    });
    return [...routes.filter((route) => !deferred.includes(route)), ...deferred];
  }

  recordFailure(route: Route, request: RequestKind, failure: Failure): void {
    if (REQUEST_FAULTS.includes(failure.kind) || REQUEST_FAULT_CODES.includes(failure.code)) return;
    if (this.accounts.recordFailure(route.account, purposeOf(request), failure)) return;
    this.#cooldowns.start(route.account, routeScope(route, request), failure, SHORT_COOLDOWN_MS);
  }

  recordSuccess(route: Route, request: RequestKind): void {
    this.accounts.recordSuccess(route.account, purposeOf(request));
    this.#cooldowns.end(route.account, routeScope(route, request));
  }
}

const purposeOf = ({ kind, model }: RequestKind): Purpose => ({ model, isSearch: kind === "search" });

/** `rest` is the stored name for a route's cooldown. */
const routeScope = ({ backend, account }: Route, { kind }: RequestKind): CooldownScope => [
  "rest",
  backend.route,
  account.name,
  kind,
];
