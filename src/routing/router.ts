import { Consent, NO_CONSENT } from "../accounts/consent.ts";
import { modelFor } from "../accounts/models.ts";
import { failureWhenUsed } from "../accounts/readiness.ts";
import { runtimeOn } from "../accounts/runtime-on.ts";
import { payerOf } from "../accounts/sign-in.ts";
import type { RouteBackend } from "../backends/route-backend.ts";
import { anyOf, unlessAborted } from "../core/abort.ts";
import type { Readiness, StatusDepth } from "../core/account.ts";
import { CANCELLED, FailureError } from "../core/failure.ts";
import { withFix } from "../core/fix.ts";
import { oneAtATime } from "../core/lazy.ts";
import { AUTO_MODEL, currentModelId, DEFAULT_MODEL } from "../core/models.ts";
import type { Screened } from "../core/screened.ts";
import type { Answer, RequestContext, RouteStatus, ToolRequest } from "../core/tool-request.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { runWithFailover } from "./failover.ts";
import { type RequestKind, RouteHealth } from "./health.ts";
import { InFlight } from "./in-flight.ts";
import { isChosen, listRoutes, type Route, setupFailure } from "./routes.ts";

/** Runs each tool request on the first route that answers. */
export class Router {
  readonly #runtime: Runtime;
  readonly #backends: RouteBackend[];
  readonly #baseDelayMs: () => number;
  readonly #consent: Consent;
  readonly #searchQueue = oneAtATime();
  readonly #inFlight = new InFlight<Answer>();
  readonly #closing = new AbortController();

  constructor(runtime: Runtime, backends: RouteBackend[], baseDelayMs: () => number) {
    this.#runtime = runtime;
    this.#backends = backends;
    this.#baseDelayMs = baseDelayMs;
    this.#consent = new Consent(runtime);
  }

  /** Identical requests in flight together are paid for once. Rejects with a `RoutesError`, or with a `FailureError` when cancelled. */
  run(request: Screened<ToolRequest>, context: RequestContext): Promise<Answer> {
    const runtime = runtimeOn(this.#runtime, context.settings ?? this.#runtime.settings.pinned());
    const settings = runtime.settings.current;
    const asked = { ...request, model: toolModelId(request.model) };
    const mustQueue = request.kind === "search" && !settings.searchParallel;
    // The tools of an offer may read another revision for each caller.
    const key = request.offer ? Symbol() : [asked, settings, context.only, context.confirm !== undefined];
    return this.#inFlight.share(key, anyOf(this.#closing.signal, context.signal), (signal) => {
      const send = () => unlessAborted(this.#send(runtime, asked, { ...context, signal }), signal);
      return mustQueue ? this.#searchQueue(send) : send();
    });
  }

  /** Every route, judged by the same rules as a request is. Makes no model call and changes nothing. */
  async status(name: string, depth: StatusDepth = "version"): Promise<RouteStatus[]> {
    const model = toolModelId(name);
    const answer: RequestKind = { kind: "answer", model };
    const runtime = runtimeOn(this.#runtime, this.#runtime.settings.pinned());
    const health = new RouteHealth(runtime);
    const listed = await listRoutes(this.#backends, runtime);
    const routes = await Promise.all(
      listed.map(async (route) => ({
        ...route,
        readiness: await route.backend.status(runtime, route.account, depth),
      })),
    );
    const usable = usableRoutes(health, routes, answer);
    return routes.map((route) => ({
      route: route.backend.route,
      account: route.account.name,
      payer: route.readiness.signIn && payerOf(route.account, route.signIn),
      readiness: readinessOf(runtime, health, route),
      needsConsent: route.needsConsent,
      model: modelFor(runtime, route.account, model),
      cooldown: health.cooldown(route, answer) ?? health.cooldown(route, { kind: "search", model }),
      rank: usable.includes(route) ? usable.indexOf(route) : undefined,
    }));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#backends.map((backend) => backend.close?.()));
  }

  async #send(runtime: Runtime, request: ToolRequest, context: RequestContext): Promise<Answer> {
    const routes = (await listRoutes(this.#backends, runtime)).filter((route) => isChosen(route, context.only));
    if (context.signal?.aborted) throw new FailureError(CANCELLED);
    const deps = {
      runtime,
      routes,
      baseDelayMs: this.#baseDelayMs(),
      health: new RouteHealth(runtime),
      consent: this.#consent,
    };
    return runWithFailover(request, context, deps);
  }
}

/** The routes that a request could be sent on with nobody to ask, in order. A ban ends the list. */
function usableRoutes(health: RouteHealth, routes: Route[], request: RequestKind): Route[] {
  const queue = health.inOrder(routes, request);
  const banned = queue.findIndex((route) => health.refusal(route, request)?.kind === "banned");
  return queue
    .slice(0, banned < 0 ? undefined : banned)
    .filter((route) => !route.needsConsent && !health.refusal(route, request));
}

/** The back end's own view, narrowed by what the sign-in and the user allow. */
function readinessOf({ commandFor, settings }: Runtime, health: RouteHealth, route: Route): Readiness {
  const readiness = health.accounts.readiness(route.account, route.readiness);
  if (failureWhenUsed(readiness)) return readiness;
  const failure = setupFailure(route);
  if (failure) return { ...readiness, state: "disabled", gap: withFix(failure, commandFor) };
  if (!route.needsConsent) return readiness;
  const isRefused = settings.current.apiKeyFallback === "off";
  return { ...readiness, state: isRefused ? "disabled" : "unconfirmed", gap: withFix(NO_CONSENT, commandFor) };
}

/** Letting the CLI pick would cost one more model call, and the API cannot pick at all. */
function toolModelId(name: string): string {
  const id = currentModelId(name);
  return id === AUTO_MODEL ? DEFAULT_MODEL : id;
}
