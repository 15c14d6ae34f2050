import { apiAccounts } from "../accounts/api-accounts.ts";
import { runtimeOn } from "../accounts/runtime-on.ts";
import type { Report } from "../archive/report.ts";
import type { Charge } from "../core/account.ts";
import { ArgumentError } from "../core/arguments.ts";
import { CANCELLED, explain, FailureError, worded } from "../core/failure.ts";
import { oneAtATime } from "../core/lazy.ts";
import { oneLine } from "../core/text.ts";
import { ToolError } from "../core/tool-error.ts";
import { type Note, notesOf } from "../core/warning.ts";
import { SYSTEM_NETWORK } from "../web/network.ts";
import { Screen } from "../workspace/screen/screen.ts";
import type { Call } from "./call.ts";
import { callCostOf } from "./cost.ts";
import type { Tool } from "./define.ts";
import { type CallSummary, errorResult, successResult, type ToolResult } from "./envelope.ts";
import { toolsModel } from "./gemini.ts";
import type { Caller, ToolHost } from "./host.ts";
import { mayReadFiles, outsideQuestion } from "./read-consent.ts";
import { withRequestOptions } from "./request-options.ts";
import { heldBackNotes, screenArguments } from "./screening.ts";
import { cleaned, isPlainAnswer } from "./streaming.ts";
import { correctArguments, unknownArgumentNotes, validateArguments } from "./validation.ts";

/** What a call has cost, and who paid. The toolbox keeps it, and not the tool, since a call that fails has one too. */
interface Receipt {
  charges: Charge[];
  notes: Note[];
}

/** Runs tool calls for any host. */
export class Toolbox {
  readonly #host: ToolHost;
  /** Parallel calls put their questions to the user one after another. */
  readonly #queueQuestion = oneAtATime();

  constructor(host: ToolHost) {
    this.#host = host;
  }

  /** Runs a tool on arguments as a model wrote them. A failure is returned, not thrown, so that it has details too. */
  async run(tool: Tool, given: unknown, caller: Caller): Promise<ToolResult> {
    const startedAt = Date.now();
    const receipt: Receipt = { charges: [], notes: [] };
    const call = this.#callFor(tool, caller, receipt);
    const summary = (): CallSummary => ({
      tool,
      caller,
      startedAt,
      cost: receipt.charges.length > 0 ? callCostOf(receipt.charges, call.runtime.priceOf) : undefined,
      notes: [...unknownArgumentNotes(tool, correctArguments(tool, given)), ...receipt.notes],
    });
    const result = await runTool(tool, call, given).then(
      (report) => successResult(report, summary()),
      (error) => errorResult(call.signal?.aborted ? new FailureError(CANCELLED) : forHost(error, call), summary()),
    );
    const { status, route, cache, error, timing } = result.details;
    const fields = { tool: tool.name, status, route, reused: cache?.source, code: error?.code, ms: timing.durationMs };
    call.runtime.trace("call.end", fields);
    return result;
  }

  #callFor(tool: Tool, caller: Caller, receipt: Receipt): Call {
    const host = this.#host;
    const runtime = runtimeOn(host.runtime, host.runtime.settings.pinned());
    const { cwd, otherRoots, sessionId, signal, wantsWholeAnswer, maxResultBytes, confirm: ask } = caller;
    const settings = runtime.settings.current;
    const screen = new Screen(runtime, cwd, signal, otherRoots);
    const progress = (text: string): void => caller.onProgress?.(oneLine(text));
    const confirm: Caller["confirm"] = ask && ((...question) => this.#queueQuestion(() => ask(...question)));
    return {
      runtime,
      settings,
      network: host.network ?? SYSTEM_NETWORK,
      cwd,
      otherRoots,
      screen,
      sessionId,
      wantsWholeAnswer,
      maxResultBytes,
      signal,
      progress,
      confirm,
      // The permission is read inside the queue, so one lasting yes also covers the calls that wait behind it.
      mayRead: (paths) => this.#queueQuestion(() => mayReadFiles(host, caller, tool.name, paths)),
      mayReadOutside: async (paths) => (await confirm?.(...outsideQuestion(tool.name, paths))) ?? false,
      routeStatus: async () => (await host.router()).status(toolsModel(settings)),
      // A host reads its saved keys again when it is asked for the router.
      apiAccounts: () => host.router().then(() => apiAccounts(runtime)),
      async run(request) {
        const router = await host.router();
        const answer = await router.run(await screen.request(request), {
          settings: runtime.settings,
          session: sessionId,
          signal,
          onCharge: (charge) => receipt.charges.push(charge),
          onProgress: progress,
          listener:
            caller.listener && isPlainAnswer(request) ? cleaned(caller.listener, runtime.redactor()) : undefined,
          confirm,
        });
        const isNew = (notice: string): boolean => !receipt.notes.some(({ message }) => message === notice);
        receipt.notes.push(...notesOf("payer", ...answer.payerNotices.filter(isNew)));
        return answer;
      },
    };
  }
}

function forHost(error: unknown, { runtime: { commandFor } }: Call): unknown {
  if (error instanceof FailureError) return new FailureError(worded(error.failure, commandFor));
  return error instanceof ToolError && error.fix
    ? new ToolError(error.code, error.phase, explain(error, commandFor))
    : error;
}

async function runTool(tool: Tool, plain: Call, given: unknown): Promise<Report> {
  const input = validateArguments(tool, given);
  if ("faults" in input) throw new ArgumentError("Argument", input.faults, input.example);
  const args = await screenArguments(plain.screen, input.args);
  const { call, notes } = await withRequestOptions(plain, tool, input.args);
  const report = await tool.run(call, args);
  return { ...report, notes: [...notes, ...heldBackNotes(call.screen), ...(report.notes ?? [])] };
}
