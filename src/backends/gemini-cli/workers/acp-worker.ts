import { unlessAborted } from "../../../core/abort.ts";
import type { Account } from "../../../core/account.ts";
import type { Activity, Outcome } from "../../../core/events.ts";
import { CANCELLED } from "../../../core/failure.ts";
import type { SessionHost } from "../../../core/session.ts";
import { KEPT_CALLING } from "../../../core/tool-offer.ts";
import { inlined } from "../../../runtime/media-file.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import { Connection } from "../../acp/connection.ts";
import { Session, type SessionProfile } from "../../acp/session.ts";
import type { RouteCall } from "../../route-backend.ts";
import { Worker } from "../../workers.ts";
import type { IsolatedCli } from "../isolated-cli.ts";
import { geminiProfile } from "../profile.ts";
import { ReplyLog } from "../reply-log.ts";
import { GeminiTranslator } from "../translator.ts";
import { bridgedNamesOf, forbiddenToolFailure, isolateWorker, type WorkerConfig } from "./config.ts";
import { isPastLimits, OfferBridge } from "./offer-bridge.ts";
import { type LogState, WorkerReport } from "./report.ts";
import { loggedSearches } from "./search-result.ts";

/** Sessions open one at a time, in 60 ms each, so a burst of searches would queue without these. */
const SPARE_SESSIONS = { search: 8, answer: 1 };
/** Spares are opened once the request that took one is waiting for Google. */
const REFILL_DELAY_MS = 100;

/** An isolated Gemini CLI, with sessions opened ahead of need. */
export class GeminiWorker extends Worker {
  readonly closed: Promise<void>;
  readonly #config: WorkerConfig;
  readonly #log: LogState;
  readonly #cli: IsolatedCli;
  readonly #replies: ReplyLog;
  readonly #connection: Promise<Connection>;
  readonly #spares: Promise<string>[] = [];
  readonly #bridge = new OfferBridge();
  #refillTimer?: NodeJS.Timeout;

  constructor(runtime: Runtime, account: Account, config: WorkerConfig, log: LogState) {
    super(runtime);
    const profile = geminiProfile(runtime, account, runtime.root);
    this.#config = config;
    this.#log = log;
    this.#cli = isolateWorker(runtime, account, config);
    const { command } = this.#cli;
    this.#replies = new ReplyLog(account, command);
    const args = [...command.args, ...this.#replies.args, "--acp", "-m", config.model];
    this.#connection = Connection.start(runtime, profile, { ...command, args }, this.lifetime.signal);
    this.closed = this.#connection
      .then(({ closed }) => closed)
      .catch(() => {})
      .then(() => this.#bridge.close())
      .then(() => this.#cli.remove());
  }

  override startIdleTimer(): void {
    super.startIdleTimer();
    if (this.running === 0) this.#refillSparesSoon();
  }

  protected async perform(routeCall: RouteCall): Promise<void> {
    const id = await unlessAborted(this.#sessionFor(routeCall), routeCall.signal);
    const report = new WorkerReport(routeCall, this.#config, this.#log, this.#replies);
    this.#refillSparesSoon();
    const outcome = await this.#prompt(await this.#connection, id, routeCall, report);
    report.settle(outcome, () => loggedSearches(this.#cli.logFolder(), id));
  }

  async #sessionFor(routeCall: RouteCall): Promise<string> {
    const { offer } = routeCall.toolRequest;
    if (!offer) return this.#spares.shift() ?? this.#open();
    const id = await this.#bridge.openSession(await this.#connection, this.#cli.command.cwd, routeCall, offer);
    routeCall.reportTools();
    return id;
  }

  async #prompt(
    connection: Connection,
    sessionId: string,
    routeCall: RouteCall,
    report: WorkerReport,
  ): Promise<Outcome> {
    const ended = Promise.withResolvers<Outcome>();
    const isOffered = ({ tool }: Activity): boolean => bridgedNamesOf(routeCall.toolRequest).includes(tool);
    const host: SessionHost = {
      onEvent(event) {
        if (event.type === "end") return ended.resolve(event.outcome);
        if (routeCall.signal.aborted) return;
        // What the model wrote before a call announced it, and is no answer.
        if (event.type === "activity" && isOffered(event.activity)) report.onEvent({ type: "retract", wasWhole: true });
        report.onEvent(event);
        if (!isPastLimits(routeCall, event)) return;
        ended.resolve({ status: "failed", failure: KEPT_CALLING });
        void session.cancel();
      },
      approve: async (activity) => isOffered(activity),
      ask: async () => undefined,
    };
    const sessionProfile: SessionProfile = {
      translator: new GeminiTranslator((activity) =>
        isOffered(activity) ? undefined : forbiddenToolFailure(this.#config.kind, activity),
      ),
      select: async ({ id }) => id === this.#config.model || connection.setModel(sessionId, id),
      onStuck: () => this.retire(),
    };
    const session = new Session(connection, sessionId, sessionProfile, host);
    try {
      await session.select({ id: routeCall.toolRequest.model });
      const content = await inlined(routeCall.toolRequest.content);
      routeCall.signal.throwIfAborted();
      routeCall.startClock();
      session.prompt(content);
      return await unlessAborted(ended.promise, routeCall.signal).catch((): Outcome => {
        void session.cancel();
        return { status: "failed", failure: CANCELLED };
      });
    } finally {
      session.release();
    }
  }

  async #open(): Promise<string> {
    const connection = await this.#connection;
    const { sessionId } = await connection.open("session/new", { cwd: this.#cli.command.cwd, mcpServers: [] });
    return sessionId ?? "";
  }

  #refillSparesSoon(delayMs = REFILL_DELAY_MS): void {
    clearTimeout(this.#refillTimer);
    this.#refillTimer = setTimeout(() => this.#refillSpares(), delayMs).unref();
  }

  async #refillSpares(): Promise<void> {
    // A session gets its offer's tools as it opens, so it cannot be opened ahead.
    const hasNoSpares = this.runtime.settings.current.noPrewarm || this.#config.offerInstructions !== undefined;
    const wanted = hasNoSpares ? 0 : SPARE_SESSIONS[this.#config.kind];
    // Opening sessions during a burst would slow the requests down.
    if (this.isRetired || this.running > 1 || this.#spares.length >= wanted) return;
    const spare = this.#open();
    this.#spares.push(spare);
    await spare.then(
      () => this.#refillSparesSoon(0),
      () => this.retire(),
    );
  }
}
