import { addAbortListener } from "node:events";
import { SIGNED_OUT } from "../../../accounts/gemini-accounts.ts";
import type { Outcome } from "../../../core/events.ts";
import { type Failure, FailureError } from "../../../core/failure.ts";
import { apiOnlyRefusal } from "../../../core/media.ts";
import { Semaphore } from "../../../core/semaphore.ts";
import { oneLine, tail } from "../../../core/text.ts";
import { type ToolRequest, textOf } from "../../../core/tool-request.ts";
import type { Child } from "../../../runtime/processes/children.ts";
import { enforceNestingLimit } from "../../../runtime/processes/nesting.ts";
import type { Profile } from "../../acp/connection.ts";
import { requireProgram } from "../../acp/program.ts";
import { classifyApiError } from "../../api/errors.ts";
import type { RouteBackend, RouteCall } from "../../route-backend.ts";
import { geminiProfile } from "../profile.ts";
import { ReplyLog } from "../reply-log.ts";
import { GeminiCliRoute } from "../workers/acp-route.ts";
import { forbiddenToolFailure, isolateWorker } from "../workers/config.ts";
import { WorkerReport } from "../workers/report.ts";
import { classifyProse, loggedSearches } from "../workers/search-result.ts";
import { StreamReader } from "./stream.ts";

/** Each run is a process of 240 MB. */
const MAX_RUNS = 2;
/** Past about this, the CLI takes the prompt for an overflow and exits with no word. */
const MAX_CHARS = 4_000_000;
const EXIT_SIGNED_OUT = 41;
const ESCAPE_NOTE = " In the user's text, read \\@ as a plain @.";

/** The CLI would inline the file that `@path` names, and run text that starts with a slash as a command. */
const asText = (prompt: string): string => prompt.replace(/(?<!\\)@/g, "\\@").replace(/^(?=\s*\/)/, "\u200b");

/** One Gemini CLI process for each request. */
export class OneShotRoute extends GeminiCliRoute implements RouteBackend {
  readonly route = "cli";
  readonly #semaphore = new Semaphore(MAX_RUNS);

  declines(toolRequest: ToolRequest): string | undefined {
    if (toolRequest.content.some((part) => part.type !== "text")) {
      return (
        apiOnlyRefusal(toolRequest.content) ??
        "A one-shot run takes text only. Images, PDFs and recordings need the api or acp route."
      );
    }
    return textOf(toolRequest).length > MAX_CHARS
      ? "A one-shot run takes at most 4,000,000 characters. Send less."
      : undefined;
  }

  async run(routeCall: RouteCall): Promise<void> {
    const release = await this.#semaphore.take(routeCall.signal);
    await this.#runOnce(routeCall).finally(release);
  }

  close(): Promise<void> {
    return this.#semaphore.allFree();
  }

  async #runOnce(routeCall: RouteCall): Promise<void> {
    const { runtime } = routeCall;
    const config = this.configFor(routeCall.toolRequest);
    const profile = geminiProfile(runtime, routeCall.account, runtime.root);
    const prompt = textOf(routeCall.toolRequest);
    enforceNestingLimit(runtime.env);
    const cli = isolateWorker(runtime, routeCall.account, config, prompt.includes("@") ? ESCAPE_NOTE : "");
    try {
      const file = requireProgram(runtime, profile.program);
      const replies = new ReplyLog(routeCall.account, cli.command);
      const args = [...cli.command.args, ...replies.args, "-m", config.model, "--output-format", "stream-json"];
      const child = await runtime.children.spawn({ ...cli.command, file, args });
      profile.removeLeftovers?.();
      child.stdin.on("error", () => {}).end(asText(prompt));
      const reader = new StreamReader();
      const report = new WorkerReport(routeCall, config, this.log, replies);
      await follow(child, routeCall, reader, report);
      const outcome: Outcome = reader.outcome ?? {
        status: "failed",
        failure: await failureOfExit(child, profile, reader.apiError),
      };
      report.settle(outcome, () => loggedSearches(cli.logFolder(), reader.sessionId ?? ""));
    } finally {
      cli.remove();
    }
  }
}

/** Reads the run to its result, and leaves no process. */
async function follow(child: Child, routeCall: RouteCall, reader: StreamReader, report: WorkerReport): Promise<void> {
  const onAbort = addAbortListener(routeCall.signal, child.end);
  routeCall.startClock();
  try {
    for await (const line of child.lines("stdout")) {
      const wasStarting = reader.sessionId === undefined;
      for (const event of reader.read(line)) {
        const forbidden = event.type === "activity" && forbiddenToolFailure(routeCall.toolRequest.kind, event.activity);
        if (forbidden) throw new FailureError(forbidden);
        report.onEvent(event);
      }
      // A slow start is not held against the request.
      if (wasStarting && reader.sessionId) routeCall.startClock();
      if (reader.outcome) return;
    }
    await child.exited;
  } finally {
    onAbort[Symbol.dispose]();
    await child.end();
  }
}

async function failureOfExit(child: Child, profile: Profile, apiError?: string): Promise<Failure> {
  const exit = await child.exited;
  if (apiError) {
    // The CLI exits with the HTTP status, of which Unix keeps the last eight bits.
    const code = exit.code ?? 0;
    return code >= 400 % 256 ? classifyApiError(256 + (code % 256), apiError) : classifyProse(apiError);
  }
  const raw = child.stderrTail();
  const known = profile.diagnose(raw);
  if (known) return known;
  if (exit.code === EXIT_SIGNED_OUT) return { ...SIGNED_OUT, raw };
  const said = tail(oneLine(raw), 300);
  const message = `Gemini CLI ended (${exit.description}) with no result${said && `; it last said "${said}"`}.`;
  return { kind: exit.signal ? "crashed" : "unresponsive", message, fix: { command: "status" }, raw };
}
