import { setTimeout as sleep } from "node:timers/promises";
import { unlessAborted } from "../core/abort.ts";
import { CANCELLED, type Failure, FailureError } from "../core/failure.ts";
import { oneAtATime } from "../core/lazy.ts";
import { AUTO_MODEL, currentModelId, DEFAULT_MODEL } from "../core/models.ts";
import type { Settings } from "../core/settings.ts";
import { PAYERS } from "../core/sign-in.ts";
import {
  type Answer,
  type RouteStatus,
  RoutesError,
  type Task,
  type TaskBackend,
  type TaskContext,
  type TaskRunner,
} from "../core/task.ts";
import { formatDuration } from "../core/text.ts";
import type { System } from "../system/system.ts";
import { Attempt, type Findings } from "./attempt.ts";
import { Consent, NO_CONSENT } from "./consent.ts";
import { Health } from "./health.ts";
import { decide } from "./recovery.ts";
import { labelOf, listRoutes, obstacleOf, type Route, samePayer } from "./routes.ts";

/** A task may last as long as this many attempts that each run out of time. */
const ATTEMPTS_PER_DEADLINE = 3;
const OUT_OF_TIME: Failure = { kind: "stalled", message: "Not tried: the task had run out of time." };

/** One task on its way down the list. */
interface Journey {
  task: Task;
  context: TaskContext;
  limitMs: number;
  deadline: number;
  failures: Map<Route, Failure>;
}

/** Runs each task on the first route that answers. */
export class Router implements TaskRunner {
  readonly #system: System;
  readonly #backends: TaskBackend[];
  readonly #baseDelayMs: () => number;
  readonly #health: Health;
  readonly #consent: Consent;
  readonly #searchInTurn = oneAtATime();
  readonly #closing = new AbortController();

  constructor(system: System, backends: TaskBackend[], baseDelayMs: () => number) {
    this.#system = system;
    this.#backends = backends;
    this.#baseDelayMs = baseDelayMs;
    this.#health = new Health(system);
    this.#consent = new Consent(system.settings);
  }

  run(task: Task, context: TaskContext): Promise<Answer> {
    const signal = AbortSignal.any([this.#closing.signal, ...(context.signal ? [context.signal] : [])]);
    const travel = (): Promise<Answer> =>
      this.#travel({ ...task, model: modelFor(task.model) }, { ...context, signal });
    const mustQueue = task.kind === "search" && !this.#system.settings.current.searchParallel;
    return unlessAborted(mustQueue ? this.#searchInTurn(travel) : travel(), signal);
  }

  status(model: string): Promise<RouteStatus[]> {
    const routes = listRoutes(this.#backends, this.#system.settings.current);
    return Promise.all(routes.map((route) => this.#statusOf(route, modelFor(model))));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#backends.map((backend) => backend.close?.()));
  }

  async #travel(task: Task, context: TaskContext): Promise<Answer> {
    if (context.signal?.aborted) throw new FailureError(CANCELLED);
    const settings = this.#system.settings.current;
    const limitMs = limitOf(task, settings);
    const deadline = Date.now() + limitMs * ATTEMPTS_PER_DEADLINE;
    const journey: Journey = { task, context, limitMs, deadline, failures: new Map() };
    const routes = listRoutes(this.#backends, settings);
    const resting = routes.filter((route) => this.#health.resting(route, task));
    const queue = [...routes.filter((route) => !resting.includes(route)), ...resting];

    for (const [index, route] of queue.entries()) {
      const barrier = this.#barrier(route, journey) ?? (await this.#refusedConsent(route, journey));
      if (barrier) {
        journey.failures.set(route, barrier);
        continue;
      }
      const change = this.#changeOfPayer(routes, route, journey);
      for (const notice of change) context.onProgress(notice);
      const hasNextRoute = queue.slice(index + 1).some((next) => !this.#barrier(next, journey));
      const result = await this.#persist(route, journey, hasNextRoute);
      if (result === "stop") break;
      if (result === "next-route") continue;
      const { backend, account, signIn } = route;
      const notices = [...change, ...result.notices];
      return { ...result, notices, route: backend.route, account: account.name, signIn };
    }
    throw this.#giveUp(journey);
  }

  /** Why the route is not to be tried for this task, if it is not. */
  #barrier(route: Route, { task, context, deadline, failures }: Journey): Failure | undefined {
    const declined = route.backend.declines?.(task);
    const [, throttled] =
      [...failures].find(([other, { kind }]) => kind === "rate-limit" && samePayer(other, route)) ?? [];
    return (
      obstacleOf(route) ??
      (declined ? { kind: "missing", message: declined } : undefined) ??
      (route.needsConsent && !this.#consent.isPossible(context) ? NO_CONSENT : undefined) ??
      this.#health.outOfQuota(route, task)?.failure ??
      throttled ??
      (Date.now() > deadline ? OUT_OF_TIME : undefined)
    );
  }

  async #refusedConsent(route: Route, { context }: Journey): Promise<Failure | undefined> {
    return route.needsConsent && !(await this.#consent.obtain(context)) ? NO_CONSENT : undefined;
  }

  /** Tries one route for as long as `decide` allows. */
  async #persist(route: Route, journey: Journey, hasNextRoute: boolean): Promise<Findings | "next-route" | "stop"> {
    const { task, context, limitMs, deadline, failures } = journey;
    const { failoverRetries: retries, failoverCodes: codes } = this.#system.settings.current;
    const progress = { outcomeUnknown: false, restarts: 0, retries: 0, hasNextRoute };
    for (;;) {
      const result = await new Attempt(route, task, context).run(limitMs);
      if (!("kind" in result)) {
        this.#health.answered(route, task);
        return result;
      }
      const restarts = result.kind === "stalled" ? 0 : 1;
      const decision = decide(result, progress, { restarts, retries, codes, baseDelayMs: this.#baseDelayMs() });
      if (decision.action === "restart") {
        progress.restarts++;
      } else if (decision.action === "wait" && Date.now() + decision.delayMs < deadline) {
        progress.retries++;
        context.onProgress(`${result.message} Retrying in ${formatDuration(decision.delayMs)}.`);
        await unlessAborted(sleep(decision.delayMs, undefined, { signal: context.signal }), context.signal);
      } else {
        failures.set(route, result);
        this.#health.failed(route, task, result);
        // With no usable route left there are still the others' reasons to gather.
        const isFinal = decide(
          result,
          { ...progress, hasNextRoute: true },
          { restarts, retries, codes, baseDelayMs: 0 },
        );
        return isFinal.action === "stop" ? "stop" : "next-route";
      }
    }
  }

  /** A notice if someone other than the first choice is about to pay. */
  #changeOfPayer(routes: Route[], route: Route, { task, failures }: Journey): string[] {
    const first = routes.find((other) => !obstacleOf(other) && !other.needsConsent);
    if (!first || samePayer(first, route)) return [];
    const why = (failures.get(first) ?? this.#health.resting(first, task)?.failure)?.message;
    const name = ({ backend, account }: Route): string => labelOf(backend.route, account.name);
    const { label, payer } = PAYERS[route.signIn];
    const notice = `Switched from ${name(first)} to ${name(route)}: ${label}, paid by ${payer}.`;
    return [why ? `${notice} Reason: ${why}` : notice];
  }

  #giveUp({ task, failures }: Journey): RoutesError {
    const reasons = [...failures].map(([{ backend, account }, failure]) => {
      return { route: backend.route, account: account.name, failure };
    });
    const lines = [...Map.groupBy(reasons, ({ failure }) => failure.message)].map(
      ([message, group]) => `- ${group.map(({ route, account }) => labelOf(route, account)).join(", ")}: ${message}`,
    );
    const returns = [...failures.keys()].flatMap((route) => this.#health.outOfQuota(route, task)?.until ?? []);
    if (returns.length > 0)
      lines.push(`The first account returns in ${formatDuration(Math.min(...returns) - Date.now())}.`);
    return new RoutesError(["No route to Gemini could answer.", ...lines].join("\n"), reasons);
  }

  async #statusOf(route: Route, model: string): Promise<RouteStatus> {
    const { backend, account, needsConsent } = route;
    let readiness = (await backend.check?.(account)) ?? route.readiness;
    if (readiness.state === "ready" || readiness.state === "unconfirmed") {
      const obstacle = obstacleOf(route);
      const isOff = this.#system.settings.current.apiKeyFallback === "off";
      if (obstacle) readiness = { ...readiness, state: "disabled", gap: obstacle.message };
      else if (needsConsent)
        readiness = { ...readiness, state: isOff ? "disabled" : "unconfirmed", gap: NO_CONSENT.message };
    }
    const resting = (["answer", "search"] as const)
      .map((kind) => this.#health.outOfQuota(route, { kind, model }) ?? this.#health.resting(route, { kind, model }))
      .find(Boolean);
    return { route: backend.route, account: account.name, readiness, resting };
  }
}

/** Letting the CLI pick would cost a task one more model call, and the API cannot pick at all. */
function modelFor(name: string): string {
  const id = currentModelId(name);
  return id === AUTO_MODEL ? DEFAULT_MODEL : id;
}

/** How long one attempt may take. A limit of zero is off for chat, but a task always has one. */
function limitOf({ kind }: Task, { searchTimeoutMs, promptTimeoutMs, promptIdleTimeoutMs }: Settings): number {
  const hour = 3_600_000;
  return kind === "search" ? searchTimeoutMs : Math.min(promptTimeoutMs || hour, promptIdleTimeoutMs || hour);
}
