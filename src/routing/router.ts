import { Consent, NO_CONSENT } from "../accounts/consent.ts";
import { modelFor } from "../accounts/models.ts";
import { failureWhenUsed } from "../accounts/readiness.ts";
import { payerOf } from "../accounts/sign-in.ts";
import { anyOf, unlessAborted } from "../core/abort.ts";
import type { Readiness, StatusDepth } from "../core/account.ts";
import { CANCELLED, FailureError } from "../core/failure.ts";
import { withFix } from "../core/fix.ts";
import { oneAtATime } from "../core/lazy.ts";
import { AUTO_MODEL, currentModelId, DEFAULT_MODEL } from "../core/models.ts";
import type { Screened } from "../core/screened.ts";
import type { Answer, RequestContext, RouteBackend, RouteStatus, ToolRequest } from "../core/tool-request.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { runWithFailover } from "./failover.ts";
import { type RequestKind, RouteHealth } from "./health.ts";
import { listRoutes, type Route, setupFailure } from "./routes.ts";

/** Runs each tool request on the first route that answers. */
export class Router {
  readonly #runtime: Runtime;
  readonly #backends: RouteBackend[];
  readonly #baseDelayMs: () => number;
  readonly #health: RouteHealth;
  readonly #consent: Consent;
  readonly #searchQueue = oneAtATime();
  readonly #closing = new AbortController();

  constructor(runtime: Runtime, backends: RouteBackend[], baseDelayMs: () => number) {
    this.#runtime = runtime;
    this.#backends = backends;
    this.#baseDelayMs = baseDelayMs;
    this.#health = new RouteHealth(runtime);
    this.#consent = new Consent(runtime);
  }

  /** Rejects with a `RoutesError`, or with a `FailureError` when cancelled. */
  run(request: Screened<ToolRequest>, context: RequestContext): Promise<Answer> {
    const signal = anyOf(this.#closing.signal, context.signal);
    const send = () => this.#send({ ...request, model: toolModelId(request.model) }, { ...context, signal });
    const mustQueue = request.kind === "search" && !this.#runtime.settings.current.searchParallel;
    return unlessAborted(mustQueue ? this.#searchQueue(send) : send(), signal);
  }

  /** Every route, judged by the same rules as a request is. Makes no model call and changes nothing. */
  async status(name: string, depth: StatusDepth = "version"): Promise<RouteStatus[]> {
    const model = toolModelId(name);
    const answer: RequestKind = { kind: "answer", model };
    const listed = await listRoutes(this.#backends, this.#runtime.settings.current.routes);
    const routes = await Promise.all(
      listed.map(async (route) => ({ ...route, readiness: await route.backend.status(route.account, depth) })),
    );
    const usable = this.#usable(routes, answer);
    return routes.map((route) => ({
      route: route.backend.route,
      account: route.account.name,
      payer: route.readiness.signIn && payerOf(route.account, route.signIn),
      readiness: this.#readiness(route),
      needsConsent: route.needsConsent,
      model: modelFor(this.#runtime, route.account, model),
      cooldown: this.#health.cooldown(route, answer) ?? this.#health.cooldown(route, { kind: "search", model }),
      rank: usable.includes(route) ? usable.indexOf(route) : undefined,
    }));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#backends.map((backend) => backend.close?.()));
  }

  async #send(request: ToolRequest, context: RequestContext): Promise<Answer> {
    const runtime = this.#runtime;
    const { only } = context;
    const routes = (await listRoutes(this.#backends, runtime.settings.current.routes)).filter(
      ({ backend, account }) => !only || (backend.route === only.route && account.name === only.account),
    );
    if (context.signal?.aborted) throw new FailureError(CANCELLED);
    const deps = { runtime, routes, baseDelayMs: this.#baseDelayMs(), health: this.#health, consent: this.#consent };
    return runWithFailover(request, context, deps);
  }

  /** The routes that a request could be sent on with nobody to ask, in order. A ban ends the list. */
  #usable(routes: Route[], request: RequestKind): Route[] {
    const queue = this.#health.inOrder(routes, request);
    const banned = queue.findIndex((route) => this.#health.refusal(route, request)?.kind === "banned");
    return queue
      .slice(0, banned < 0 ? undefined : banned)
      .filter((route) => !route.needsConsent && !this.#health.refusal(route, request));
  }

  /** The back end's own view, narrowed by what the sign-in and the user allow. */
  #readiness(route: Route): Readiness {
    const { commandFor, settings } = this.#runtime;
    const readiness = this.#health.accounts.readiness(route.account, route.readiness);
    if (failureWhenUsed(readiness)) return readiness;
    const failure = setupFailure(route);
    if (failure) return { ...readiness, state: "disabled", gap: withFix(failure, commandFor) };
    if (!route.needsConsent) return readiness;
    const isRefused = settings.current.apiKeyFallback === "off";
    return { ...readiness, state: isRefused ? "disabled" : "unconfirmed", gap: withFix(NO_CONSENT, commandFor) };
  }
}

/** Letting the CLI pick would cost one more model call, and the API cannot pick at all. */
function toolModelId(name: string): string {
  const id = currentModelId(name);
  return id === AUTO_MODEL ? DEFAULT_MODEL : id;
}
