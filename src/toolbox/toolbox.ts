import { apiAccounts } from "../accounts/api-accounts.ts";
import type { Charge } from "../core/account.ts";
import { ArgumentError } from "../core/arguments.ts";
import { CANCELLED, FailureError, worded } from "../core/failure.ts";
import { oneAtATime } from "../core/lazy.ts";
import { oneLine } from "../core/text.ts";
import type { Answer } from "../core/tool-request.ts";
import { TOOL_NAMES } from "../features/tools.ts";
import { SYSTEM_NETWORK } from "../web/network.ts";
import { Screen } from "../workspace/screen/screen.ts";
import type { Call, Report } from "./call.ts";
import { type CallCost, costOf } from "./cost.ts";
import type { Tool } from "./define.ts";
import { type CallSummary, errorResult, successResult, type ToolResult } from "./envelope.ts";
import { noticesOf, toolsModel } from "./gemini.ts";
import type { Caller, ToolHost } from "./host.ts";
import { mayReadFiles, outsideQuestion } from "./read-consent.ts";
import { applyRequestOptions } from "./request-options.ts";
import { REQUEST_OPTIONS } from "./schema.ts";
import { leftOutNotes, maskedNotes, screenArguments } from "./screening.ts";
import { watchArguments } from "./unused-arguments.ts";
import { type Validated, validateArguments } from "./validation.ts";

/** Runs tool calls for any host. */
export class Toolbox {
  readonly #host: ToolHost;
  /** Parallel calls put their questions to the user one after another. */
  readonly #queueQuestion = oneAtATime();

  constructor(host: ToolHost) {
    this.#host = host;
  }

  /** Runs a tool on arguments as a model wrote them. A failure is returned, not thrown, so that it has details too. */
  async run(tool: Tool, args: unknown, caller: Caller): Promise<ToolResult> {
    const startedAt = Date.now();
    const call = this.startCall(tool, caller);
    const summary = (): CallSummary => ({ tool, startedAt, cost: this.costOf(call), notices: noticesOf(call.answers) });
    const result = await runTool(tool, call, validateArguments(tool, args)).then(
      (report) => successResult(report, summary(), caller.wantsWholeAnswer),
      (error) => errorResult(call.signal?.aborted ? new FailureError(CANCELLED) : forHost(error, call), summary()),
    );
    const { status, route, cache, error, timing } = result.details;
    const fields = { tool: tool.name, status, route, reused: cache?.source, code: error?.code, ms: timing.durationMs };
    call.runtime.trace("call.end", fields);
    return result;
  }

  /** Builds what a tool runs with. A host that wants the bare report passes this to the tool itself. */
  startCall(tool: Tool, caller: Caller): Call {
    const host = this.#host;
    const { cwd, sessionId, signal, confirm } = caller;
    const settings = host.runtime.settings.current;
    const answers: Answer[] = [];
    const charges: Charge[] = [];
    const progress = (text: string): void => caller.onProgress?.(oneLine(text));
    const queuedConfirm: Caller["confirm"] =
      confirm && ((...question) => this.#queueQuestion(() => confirm(...question)));
    const call: Call = {
      runtime: host.runtime,
      settings,
      network: host.network ?? SYSTEM_NETWORK,
      toolNames: TOOL_NAMES,
      cwd,
      screen: new Screen(host.runtime, cwd, signal),
      sessionId,
      wantsWholeAnswer: caller.wantsWholeAnswer,
      signal,
      progress,
      answers,
      charges,
      // The permission is read inside the queue, so one lasting yes also covers the calls that wait behind it.
      mayRead: (paths) => this.#queueQuestion(() => mayReadFiles(host, caller, tool.name, paths)),
      mayReadOutside: async (paths) => (await queuedConfirm?.(...outsideQuestion(tool.name, paths))) ?? false,
      routeStatus: async () => (await host.router()).status(toolsModel(settings)),
      // A host reads its saved keys again when it is asked for the router.
      apiAccounts: () => host.router().then(() => apiAccounts(host.runtime)),
      confirm: queuedConfirm,
      async run(request) {
        // Earlier material could tell a model that can fetch to send it somewhere.
        const earlier = request.needsUrlContext ? undefined : call.followUp?.content;
        const content = [...(earlier ?? []), ...request.content];
        const router = await host.router();
        const whole = await call.screen.request({ thinking: call.thinking, ...request, content });
        const answer = await router.run(whole, {
          session: sessionId,
          signal,
          onCharge: (charge) => charges.push(charge),
          onProgress: progress,
          confirm: queuedConfirm,
        });
        answers.push(answer);
        return answer;
      },
    };
    return call;
  }

  /** What the call has spent so far, or `undefined` if it has not reached Gemini. */
  costOf({ charges, runtime }: Call): CallCost | undefined {
    return charges.length > 0 ? costOf(charges, runtime.priceOf) : undefined;
  }
}

const forHost = (error: unknown, { runtime }: Call): unknown =>
  error instanceof FailureError ? new FailureError(worded(error.failure, runtime.commandFor)) : error;

async function runTool(tool: Tool, call: Call, input: Validated): Promise<Report> {
  if ("faults" in input) throw new ArgumentError("Argument", input.faults, input.example);
  const watched = watchArguments(tool, await screenArguments(call.screen, input.args));
  const notes = await applyRequestOptions(call, tool, input.args);
  const report = await tool.run(call, watched.args);
  const unused = watched.warnings(report.origin ? REQUEST_OPTIONS : []);
  const heldBack = [...leftOutNotes(call.screen.leftOut), ...maskedNotes(call.screen.masked)];
  return { ...report, warnings: [...unused, ...notes, ...heldBack, ...(report.warnings ?? [])] };
}
