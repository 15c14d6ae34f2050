import { geminiAccounts } from "../../../accounts/gemini-accounts.ts";
import { needsModelList } from "../../../accounts/models.ts";
import type { Account, Readiness, StatusDepth } from "../../../core/account.ts";
import { failureOf } from "../../../core/failure.ts";
import { oneAtATime } from "../../../core/lazy.ts";
import { apiOnlyRefusal } from "../../../core/media.ts";
import type { RouteAccount, ToolRequest } from "../../../core/tool-request.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import type { RouteBackend, RouteCall } from "../../route-backend.ts";
import { Pool } from "../../workers.ts";
import { askForModels, modelThroughCli } from "../models.ts";
import { geminiProgram } from "../profile.ts";
import { geminiStatus } from "../status.ts";
import { GeminiWorker } from "./acp-worker.ts";
import type { WorkerConfig } from "./config.ts";
import { NO_BRIDGE } from "./offer-bridge.ts";
import type { LogState } from "./report.ts";

/** What the two routes through Gemini CLI share: its accounts, and whether its log can be read. */
export abstract class GeminiCliRoute {
  protected readonly log: LogState = { isUnreadable: false };
  readonly #listQueue = oneAtATime();
  /** The credentials for which the CLI gave no list. Without one it picks the account's nearest model itself. */
  readonly #unlisted = new Set<string | undefined>();

  accounts(runtime: Runtime): RouteAccount[] {
    return geminiAccounts(runtime).map((account) => ({ account }));
  }

  status(runtime: Runtime, account: Account, depth: StatusDepth): Promise<Readiness> {
    return geminiStatus(runtime, account, depth);
  }

  async modelFor(runtime: Runtime, account: Account, model: string, signal: AbortSignal): Promise<string> {
    await this.#listQueue(() => this.#learnModels(runtime, account, signal));
    return modelThroughCli(runtime, account, model);
  }

  async #learnModels(runtime: Runtime, account: Account, signal: AbortSignal): Promise<void> {
    if (!needsModelList(runtime, account) || this.#unlisted.has(account.credential?.id)) return;
    await askForModels(runtime, account, signal).catch((error: unknown) => {
      if (signal.aborted || ["auth", "banned"].includes(failureOf(error).kind)) throw error;
    });
    if (needsModelList(runtime, account)) this.#unlisted.add(account.credential?.id);
  }

  protected configFor({ kind, model, thinking }: ToolRequest): WorkerConfig {
    return { kind, model, thinking, writesUpSearches: kind === "search" && this.log.isUnreadable };
  }
}

/** A warm Gemini CLI, with a fresh session for each request. */
export class AcpRoute extends GeminiCliRoute implements RouteBackend {
  readonly route = "acp";
  readonly offersTools = true;
  readonly #pool = new Pool();

  declines({ content }: ToolRequest): string | undefined {
    return apiOnlyRefusal(content);
  }

  async run(routeCall: RouteCall): Promise<void> {
    const { offer, ...withoutOffer } = routeCall.toolRequest;
    await this.#runOnWorker(routeCall).catch((error: unknown) => {
      // Nothing has been sent yet.
      if (failureOf(error) !== NO_BRIDGE || offer?.isRequired) throw error;
      return this.#runOnWorker({ ...routeCall, toolRequest: withoutOffer });
    });
  }

  #runOnWorker(routeCall: RouteCall): Promise<void> {
    const { runtime, account, toolRequest } = routeCall;
    const config = { ...this.configFor(toolRequest), offerInstructions: toolRequest.offer?.instructions };
    return this.#pool.run(routeCall, {
      // A session can change its own model, but not its thinking level or the model that its searches use.
      fingerprint: [
        geminiProgram(runtime, account),
        account.credential?.id,
        config.kind === "search" ? config : [config.thinking, config.offerInstructions],
      ],
      start: () => new GeminiWorker(runtime, account, config, this.log),
    });
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}
