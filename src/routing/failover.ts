// Takes one tool request down the list of routes until one answers.

import { setTimeout as sleep } from "node:timers/promises";
import { type Consent, NO_CONSENT } from "../accounts/consent.ts";
import { isSameKey } from "../accounts/credentials.ts";
import { isQuota } from "../accounts/health.ts";
import { PAYERS, payerOf, whoPays } from "../accounts/sign-in.ts";
import { spendWarnings } from "../accounts/spend-limits.ts";
import { unlessAborted } from "../core/abort.ts";
import type { Account } from "../core/account.ts";
import { type Failure, type FailureCode, worded } from "../core/failure.ts";
import { withFix } from "../core/fix.ts";
import type { Settings } from "../core/settings.ts";
import { formatDuration } from "../core/text.ts";
import { HOUR_MS } from "../core/time.ts";
import { NO_TOOLS } from "../core/tool-offer.ts";
import { type Answer, type RequestContext, RoutesError, type ToolRequest } from "../core/tool-request.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { Attempt, type Findings } from "./attempt.ts";
import type { RouteHealth } from "./health.ts";
import { type Budget, decide } from "./recovery.ts";
import { isChosen, isSameAccount, labelOf, type Route, setupFailure } from "./routes.ts";

/** No attempt or wait begins once a request has lasted as long as this many attempts that ran out of time. */
const ATTEMPTS_PER_DEADLINE = 3;
/** Google can keep a request on the flex tier waiting for this long. */
const FLEX_WAIT_MS = 900_000;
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

export interface FailoverDeps {
  runtime: Runtime;
  routes: Route[];
  baseDelayMs: number;
  health: RouteHealth;
  consent: Consent;
}

interface Failover extends FailoverDeps {
  request: ToolRequest;
  context: RequestContext;
  settings: Settings;
  deadline: number;
  /** Why each route so far failed or was passed over. */
  failures: Map<Route, Failure>;
}

export async function runWithFailover(
  asked: ToolRequest,
  context: RequestContext,
  deps: FailoverDeps,
): Promise<Answer> {
  const { runtime, health } = deps;
  const settings = runtime.settings.current;
  // Someone is waiting for a test of one route.
  const request: ToolRequest = { ...asked, isFlex: settings.serviceTier === "flex" && !context.only };
  const deadline = Date.now() + attemptLimitMs(request, settings) * ATTEMPTS_PER_DEADLINE;
  const routes = deps.routes.filter((route) => isChosen(route, request.only));
  const failover: Failover = { ...deps, routes, request, context, settings, deadline, failures: new Map() };
  const queue = health.inOrder(routes, request);
  for (const [index, route] of queue.entries()) {
    const refusal = refusalOf(failover, route) ?? (await askForConsent(failover, route));
    if (refusal) {
      failover.failures.set(route, refusal);
      // A ban is never routed around.
      if (refusal.kind === "banned") break;
      continue;
    }
    const change = changeOfPayer(failover, route);
    for (const notice of change) context.onProgress(notice);
    const result = await runWithRetries(failover, route, queue.slice(index + 1));
    if (!("kind" in result)) {
      health.recordSuccess(route, request);
      const payerNotices = [...change, ...(PAYERS[route.signIn].isPlan ? [] : spendWarnings(runtime))];
      return { ...result, payerNotices, route: route.backend.route, payer: payerOf(route.account, route.signIn) };
    }
    health.recordFailure(route, request, result);
    failover.failures.set(route, result);
    if (isFinal(failover, result)) break;
  }
  throw routesError(failover);
}

/** Why the route is not to be tried for this request, if it is not. */
function refusalOf(
  { request, context, health, consent, failures, deadline }: Failover,
  route: Route,
): Failure | undefined {
  const lacksUrlContext = request.needsUrlContext && !route.backend.hasUrlContext;
  const declined = lacksUrlContext ? NO_URL_CONTEXT : route.backend.declines?.(request, route.account);
  const ofAccount = [...failures].find(([other, failure]) => holdsFor(route.account, other.account, failure));
  const refusal = health.refusal(route, request);
  const willAsk = refusal?.code === "unpaired" && context.confirm !== undefined;
  return (
    (willAsk ? undefined : refusal) ??
    (declined ? { kind: "unfit", message: declined } : undefined) ??
    (request.offer?.isRequired && !route.backend.offersTools ? NO_TOOLS : undefined) ??
    (request.isFlex && !route.backend.hasFlexTier && !PAYERS[route.signIn].isPlan ? NO_FLEX : undefined) ??
    (route.needsConsent && !consent.isBillingPossible(context) ? NO_CONSENT : undefined) ??
    ofAccount?.[1] ??
    (Date.now() > deadline ? OUT_OF_TIME : undefined)
  );
}

/** Whether a failure on `other` holds for `account` too, by whichever route that is reached. */
function holdsFor(account: Account, other: Account, { kind, code }: Failure): boolean {
  const isAccountFault = kind === "rate-limit" || ACCOUNT_FAULTS.includes(code);
  if (isSameAccount(account, other) || isSameKey(account.credential, other.credential)) return isAccountFault;
  // Another program would take the key straight to Google, round the endpoint.
  const key = account.credential?.apiKey;
  return (
    code === "unpaired" && account.issuer !== other.issuer && key !== undefined && key === other.credential?.apiKey
  );
}

async function askForConsent({ consent, context, health }: Failover, route: Route): Promise<Failure | undefined> {
  if (route.needsConsent && !(await consent.toBilling(context))) return NO_CONSENT;
  const refusal = health.accounts.refusal(route.account);
  if (refusal?.code !== "unpaired") return refusal;
  await consent.toEndpoint(route.account, context);
  return health.accounts.refusal(route.account);
}

/** Tries one route for as long as `decide` allows. */
async function runWithRetries(failover: Failover, route: Route, later: Route[]): Promise<Findings | Failure> {
  const { runtime, request, context, settings, deadline, health } = failover;
  const limitMs = Math.min(attemptLimitMs(request, settings), route.backend.limitMs ?? Number.POSITIVE_INFINITY);
  const progress = { outcomeUnknown: false, restarts: 0, retries: 0 };
  for (;;) {
    const result = await new Attempt(runtime, route, request, context).run(limitMs);
    if (!("kind" in result)) return result;
    const hasNextRoute = later.some((next) => !refusalOf(failover, next));
    const decision = decide(result, { ...progress, hasNextRoute }, budgetFor(failover, result));
    if (decision.action === "restart" && Date.now() < deadline) {
      progress.restarts++;
    } else if (decision.action === "wait" && Date.now() + decision.delayMs < deadline) {
      progress.retries++;
      context.onProgress(`Google refused for now; trying again in ${formatDuration(decision.delayMs)}`);
      await unlessAborted(sleep(decision.delayMs, undefined, { signal: context.signal }), context.signal);
    } else {
      return result;
    }
    // The failed attempt, or another process, may have reached a spending limit or met a ban.
    const refusal = health.accounts.refusal(route.account);
    if (refusal) return refusal;
  }
}

function budgetFor({ settings, baseDelayMs }: Failover, { kind }: Failure): Budget {
  // A route that has used up its time is not given the same again.
  const restarts = kind === "stalled" ? 0 : 1;
  return { restarts, retries: settings.failoverRetries, codes: settings.failoverCodes, baseDelayMs };
}

/** Whether the request ends here even with routes to spare. */
function isFinal(failover: Failover, failure: Failure): boolean {
  const fresh = { outcomeUnknown: false, restarts: 0, retries: 0, hasNextRoute: true };
  return decide(failure, fresh, budgetFor(failover, failure)).action === "stop";
}

/** A notice if someone other than the first choice is about to pay. */
function changeOfPayer({ runtime, routes, health, request, failures }: Failover, route: Route): string[] {
  const first = routes.find((other) => other.account.problem ?? (!setupFailure(other) && !other.needsConsent));
  if (!first || isSameAccount(first.account, route.account)) return [];
  const why = failures.get(first) ?? health.cooldown(first, request)?.failure;
  const [from, to] = [first, route].map(({ backend, account }) => labelOf(backend.route, account.name));
  const paid = whoPays(payerOf(route.account, route.signIn));
  return [`Switched from ${from} to ${to}: ${paid}.${why ? ` Reason: ${withFix(why, runtime.commandFor)}` : ""}`];
}

function routesError({ runtime: { commandFor }, failures, health, request }: Failover): RoutesError {
  const reasons = [...failures].map(([{ backend, account }, failure]) => ({
    route: backend.route,
    account: account.name,
    failure: worded(failure, commandFor),
  }));
  const lines = [...Map.groupBy(reasons, ({ failure }) => failure.message)].map(
    ([message, group]) => `- ${group.map(({ route, account }) => labelOf(route, account)).join(", ")}: ${message}`,
  );
  const quotas = [...failures.keys()].flatMap((route) => health.cooldown(route, request) ?? []).filter(isQuota);
  if (quotas.length > 0) {
    const wait = formatDuration(Math.min(...quotas.map(({ until }) => until)) - Date.now());
    const fix = { lead: "After a change of plan, run", command: "clear-cooldowns" };
    lines.push(withFix({ message: `The first account returns in ${wait}.`, fix }, commandFor));
  }
  return new RoutesError(["No route to Gemini could answer.", ...lines].join("\n"), reasons);
}

/** Zero turns a limit off for chat, but a tool request always has one. */
function attemptLimitMs({ kind, isFlex }: ToolRequest, settings: Settings): number {
  const { searchTimeoutMs, promptTimeoutMs, promptIdleTimeoutMs } = settings;
  const answerMs = Math.min(promptTimeoutMs || HOUR_MS, promptIdleTimeoutMs || HOUR_MS);
  return (kind === "search" ? searchTimeoutMs : answerMs) + (isFlex ? FLEX_WAIT_MS : 0);
}
