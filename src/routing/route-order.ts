import { type Consent, NO_CONSENT } from "../accounts/consent.ts";
import { isSameKey } from "../accounts/credentials.ts";
import { isQuota } from "../accounts/health.ts";
import { PAYERS, payerOf, whoPays } from "../accounts/sign-in.ts";
import { type Failure, type FailureCode, worded } from "../core/failure.ts";
import { withFix } from "../core/fix.ts";
import { formatDuration } from "../core/text.ts";
import { NO_TOOLS } from "../core/tool-offer.ts";
import { type RequestContext, RoutesError, type ToolRequest } from "../core/tool-request.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { RouteHealth } from "./health.ts";
import type { PayerOrder } from "./loop.ts";
import { isChosen, isSameAccount, labelOf, type Route, setupFailure } from "./routes.ts";

const ACCOUNT_FAULTS: (FailureCode | undefined)[] = [
  "turned-away",
  "account-setup",
  "no-model",
  "unpaired",
  "over-minute-quota",
];
const NO_URL_CONTEXT = "This route has no URL context. The api route has, and needs GEMINI_API_KEY.";
const NO_FLEX: Failure = {
  kind: "unfit",
  message: "This route cannot use the flex tier, and would pay the full price. The api route can.",
  fix: { lead: "To allow that, run", setting: "serviceTier", value: "standard" },
};
const OUT_OF_TIME: Failure = { kind: "stalled", message: "Not tried, since the request had run out of time." };

export interface RouteOrderDeps {
  runtime: Runtime;
  routes: Route[];
  health: RouteHealth;
  consent: Consent;
}

/** The routes that one tool request may use, in order, and why each failed or was passed over. */
export class RouteOrder implements PayerOrder {
  readonly #deps: RouteOrderDeps;
  readonly #request: ToolRequest;
  readonly #context: RequestContext;
  readonly #deadline: number;
  readonly #routes: Route[];
  readonly #failures = new Map<Route, Failure>();
  #left: Route[];
  #admitted?: Route;

  constructor(deps: RouteOrderDeps, request: ToolRequest, context: RequestContext, deadline: number) {
    this.#deps = deps;
    this.#request = request;
    this.#context = context;
    this.#deadline = deadline;
    this.#routes = deps.routes.filter((route) => isChosen(route, request.only));
    this.#left = deps.health.inOrder(this.#routes, request);
  }

  /** The route to send on, after passing over those that are refused. It may ask the user. */
  async choose(): Promise<Route | undefined> {
    for (let route = this.#left[0]; route; route = this.#left[0]) {
      // Since the last try on it, this or another process may have reached a spending limit or met a ban.
      const refusal =
        route === this.#admitted
          ? this.#deps.health.accounts.refusal(route.account)
          : (this.#refusalOf(route) ?? (await this.#askForConsent(route)));
      if (refusal) {
        this.#passOver(route, refusal);
        continue;
      }
      if (route !== this.#admitted) for (const notice of this.changeOfPayer(route)) this.#context.onProgress(notice);
      this.#admitted = route;
      return route;
    }
    return undefined;
  }

  hasNextAfter(failure: Failure): boolean {
    const [current, ...later] = this.#left;
    return !!current && later.some((next) => !holdsFor(next, current, failure) && !this.#refusalOf(next));
  }

  succeeded(): void {
    this.#deps.health.recordSuccess(this.#left[0] as Route, this.#request);
  }

  failed(failure: Failure): void {
    const [current] = this.#left;
    if (!current) return;
    this.#deps.health.recordFailure(current, this.#request, failure);
    this.#failures.set(current, failure);
  }

  moveOn(): void {
    this.#left = this.#left.slice(1);
  }

  /** Notes why each route after the current one was of no use, for `error`. */
  passOverRest(): void {
    this.moveOn();
    for (let route = this.#left[0]; route; route = this.#left[0]) {
      const refusal = this.#refusalOf(route);
      if (refusal) this.#passOver(route, refusal);
      else this.moveOn();
    }
  }

  /** A notice if someone other than the first choice is about to pay. */
  changeOfPayer(route: Route): string[] {
    const { runtime, health } = this.#deps;
    const first = this.#routes.find((other) => other.account.problem ?? (!setupFailure(other) && !other.needsConsent));
    if (!first || isSameAccount(first.account, route.account)) return [];
    const why = this.#failures.get(first) ?? health.cooldown(first, this.#request)?.failure;
    const [from, to] = [first, route].map(({ backend, account }) => labelOf(backend.route, account.name));
    const paid = whoPays(payerOf(route.account, route.signIn));
    return [`Switched from ${from} to ${to}: ${paid}.${why ? ` Reason: ${withFix(why, runtime.commandFor)}` : ""}`];
  }

  error(): RoutesError {
    const {
      health,
      runtime: { commandFor },
    } = this.#deps;
    const failures = this.#failures;
    const reasons = [...failures].map(([{ backend, account }, failure]) => ({
      route: backend.route,
      account: account.name,
      failure: worded(failure, commandFor),
    }));
    const lines = [...Map.groupBy(reasons, ({ failure }) => failure.message)].map(
      ([message, group]) => `- ${group.map(({ route, account }) => labelOf(route, account)).join(", ")}: ${message}`,
    );
    const quotas = [...failures.keys()].flatMap((route) => health.cooldown(route, this.#request) ?? []).filter(isQuota);
    if (quotas.length > 0) {
      const wait = formatDuration(Math.min(...quotas.map(({ until }) => until)) - Date.now());
      const fix = { lead: "After a change of plan, run", command: "clear-cooldowns" };
      lines.push(withFix({ message: `The first account returns in ${wait}.`, fix }, commandFor));
    }
    return new RoutesError(["No route to Gemini could answer.", ...lines].join("\n"), reasons);
  }

  #passOver(route: Route, refusal: Failure): void {
    this.#failures.set(route, refusal);
    // A ban is never routed around.
    this.#left = refusal.kind === "banned" ? [] : this.#left.slice(1);
  }

  /** Why the route is not to be tried for this request, if it is not. */
  #refusalOf(route: Route): Failure | undefined {
    const { health, consent } = this.#deps;
    const [request, context] = [this.#request, this.#context];
    const lacksUrlContext = request.needsUrlContext && !route.backend.hasUrlContext;
    const declined = lacksUrlContext ? NO_URL_CONTEXT : route.backend.declines?.(request, route.account);
    const ofAccount = [...this.#failures].find(([other, failure]) => holdsFor(route, other, failure));
    const refusal = health.refusal(route, request);
    const willAsk = refusal?.code === "unpaired" && context.confirm !== undefined;
    return (
      (willAsk ? undefined : refusal) ??
      (declined ? { kind: "unfit", message: declined } : undefined) ??
      (request.offer?.isRequired && !route.backend.offersTools ? NO_TOOLS : undefined) ??
      (request.isFlex && !route.backend.hasFlexTier && !PAYERS[route.signIn].isPlan ? NO_FLEX : undefined) ??
      (route.needsConsent && !consent.isBillingPossible(context) ? NO_CONSENT : undefined) ??
      ofAccount?.[1] ??
      (Date.now() > this.#deadline ? OUT_OF_TIME : undefined)
    );
  }

  async #askForConsent(route: Route): Promise<Failure | undefined> {
    const { health, consent } = this.#deps;
    const context = this.#context;
    if (route.needsConsent && !(await consent.toBilling(context))) return NO_CONSENT;
    const refusal = health.accounts.refusal(route.account);
    if (refusal?.code !== "unpaired") return refusal;
    await consent.toEndpoint(route.account, context);
    return health.accounts.refusal(route.account);
  }
}

/** Whether a failure on another route holds for this one too. */
function holdsFor({ account, signIn }: Route, { account: other }: Route, { kind, code }: Failure): boolean {
  if (code === "spend-limit") return !PAYERS[signIn].isPlan;
  const isAccountFault = kind === "rate-limit" || ACCOUNT_FAULTS.includes(code);
  if (isSameAccount(account, other) || isSameKey(account.credential, other.credential)) return isAccountFault;
  // Another program would take the key straight to Google, round the endpoint.
  const key = account.credential?.apiKey;
  return (
    code === "unpaired" && account.issuer !== other.issuer && key !== undefined && key === other.credential?.apiKey
  );
}
