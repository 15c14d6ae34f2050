// Takes one tool request through the loop, down the list of routes until one answers.

import { PAYERS, payerOf } from "../accounts/sign-in.ts";
import { spendWarnings } from "../accounts/spend-limits.ts";
import type { Usage } from "../core/events.ts";
import { CANCELLED, type Failure, FailureError } from "../core/failure.ts";
import type { Settings } from "../core/settings.ts";
import { formatDuration } from "../core/text.ts";
import { HOUR_MS } from "../core/time.ts";
import type { Answer, RequestContext, ToolRequest } from "../core/tool-request.ts";
import { Attempt, type Findings } from "./attempt.ts";
import { type RetryRules, runAttempts } from "./loop.ts";
import { isFinal } from "./recovery.ts";
import { RouteOrder, type RouteOrderDeps } from "./route-order.ts";
import type { Route } from "./routes.ts";

/** No attempt or wait begins once a request has lasted as long as this many attempts that ran out of time. */
const ATTEMPTS_PER_DEADLINE = 3;
/** Google can keep a request on the flex tier waiting for this long. */
const FLEX_WAIT_MS = 900_000;
const NO_ROUTE: Failure = { kind: "missing", message: "No route is left." };

export interface FailoverDeps extends RouteOrderDeps {
  baseDelayMs: number;
}

export async function runWithFailover(
  asked: ToolRequest,
  context: RequestContext,
  deps: FailoverDeps,
): Promise<Answer> {
  const { runtime } = deps;
  const settings = runtime.settings.current;
  // Someone is waiting for a test of one route.
  const request: ToolRequest = { ...asked, isFlex: settings.serviceTier === "flex" && !context.only };
  const limitMs = attemptLimitMs(request, settings);
  const deadline = Date.now() + limitMs * ATTEMPTS_PER_DEADLINE;
  const routes = new RouteOrder(deps, request, context, deadline);
  let last: { route: Route; usage: Usage[] } | undefined;
  const { value, failure } = await runAttempts<Findings>(runtime, {
    ...retryRules(routes, context, { settings, deadline, baseDelayMs: deps.baseDelayMs }),
    billing: { session: context.session ?? "", priceOf: runtime.priceOf },
    signal: context.signal,
    async prepare() {
      const route = await routes.choose();
      if (!route) return NO_ROUTE;
      last = { route, usage: [] };
      const ownLimitMs = route.backend.limitMs?.(settings) ?? limitMs;
      return new Attempt(runtime, route, request, context).prepare(Math.min(limitMs, ownLimitMs));
    },
    onCharge(charge) {
      if (last) last.usage = charge.usage;
      context.onCharge?.(charge);
    },
  });
  if (context.signal?.aborted) throw new FailureError(CANCELLED);
  if (failure || !last) {
    if (failure && !isFinal(failure)) routes.passOverRest();
    throw routes.error();
  }
  const { route, usage } = last;
  const payerNotices = [...routes.changeOfPayer(route), ...(PAYERS[route.signIn].isPlan ? [] : spendWarnings(runtime))];
  return { ...value, usage, payerNotices, route: route.backend.route, payer: payerOf(route.account, route.signIn) };
}

function retryRules(
  routes: RouteOrder,
  context: RequestContext,
  { settings, deadline, baseDelayMs }: { settings: Settings; deadline: number; baseDelayMs: number },
): RetryRules {
  return {
    payers: routes,
    budgetFor: ({ kind }) => ({
      // A route that has used up its time is not given the same again.
      restarts: kind === "stalled" ? 0 : 1,
      retries: settings.failoverRetries,
      codes: settings.failoverCodes,
      baseDelayMs,
      leftMs: deadline - Date.now(),
    }),
    onRetry(retry) {
      if (retry.action !== "wait") return;
      context.onProgress(`Google refused for now; trying again in ${formatDuration(retry.delayMs)}`);
    },
  };
}

/** Zero turns a limit off for chat, but a tool request always has one. */
function attemptLimitMs({ kind, isFlex }: ToolRequest, settings: Settings): number {
  const { searchTimeoutMs, promptTimeoutMs, promptIdleTimeoutMs } = settings;
  const answerMs = Math.min(promptTimeoutMs || HOUR_MS, promptIdleTimeoutMs || HOUR_MS);
  return (kind === "search" ? searchTimeoutMs : answerMs) + (isFlex ? FLEX_WAIT_MS : 0);
}
