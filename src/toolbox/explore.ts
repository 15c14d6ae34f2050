// Asks Gemini one question, and lets it look through the project before it answers.
import { readFileSync } from "node:fs";
import { PAYERS } from "../accounts/sign-in.ts";
import { spendRefusal } from "../accounts/spend-limits.ts";
import type { Passage } from "../citations/code-quotes.ts";
import type { SignIn } from "../core/account.ts";
import type { Usage } from "../core/events.ts";
import { FailureError } from "../core/failure.ts";
import type { RequestPart } from "../core/media.ts";
import { totalUsage } from "../core/prices.ts";
import { clip, oneLine } from "../core/text.ts";
import { type AnsweredStep, type FunctionCall, KEPT_CALLING, type ToolOffer } from "../core/tool-offer.ts";
import { type Answer, type RouteChoice, RoutesError, type ToolRequest } from "../core/tool-request.ts";
import { requireFit } from "../core/window.ts";
import { expectedCall } from "../routing/estimate.ts";
import { isFinal } from "../routing/recovery.ts";
import { packagePath } from "../runtime/package-files.ts";
import { READ_ONLY_TOOLS, runReadOnlyTool, type ToolOutput } from "../workspace/read-only/tools.ts";
import type { Tree, TreeFile } from "../workspace/read-only/tree.ts";
import type { Call } from "./call.ts";
import { quoted, toolsModel } from "./gemini.ts";

export const LIMITS = { maxSteps: 20, maxDollars: 1 };
const MAX_CALLS_IN_A_STEP = 10;
/** This leaves room in the window for the results of this step and the next. */
const MAX_CONTEXT_TOKENS = 800_000;
/** An agent cannot be forbidden to call, so it gets this many steps in which to give its answer. */
const STEPS_PAST_A_LIMIT = 2;
const ANSWER_NOW = "The limit is reached. Call no more tools, and give your answer now from what you have seen.";
const MAX_OPENED_CHARS = 1000;
const TOO_MANY_CALLS = `Not run: one step may make ${MAX_CALLS_IN_A_STEP} calls.`;

export interface ExploreRequest extends Partial<typeof LIMITS> {
  content: RequestPart[];
  responseSchema?: object;
  /** A route that cannot offer the tools is passed over. Otherwise it answers without them. */
  needsTools?: boolean;
}

export interface Explored {
  answer: Answer;
  hadTools: boolean;
  /** The files that Gemini read, in order. */
  opened: string[];
  /** Every file of which it was shown a line. */
  passages: Passage[];
  /** The limit at which it was asked for its answer. */
  limit?: "steps" | "dollars" | "window" | "spending" | "retries" | "faulty replies";
}

export async function explore(call: Call, tree: Tree, question: ExploreRequest): Promise<Explored> {
  const { content, responseSchema } = question;
  requireFit([...(call.followUp?.content ?? []), ...content]);
  const exploration = new Exploration(call, tree, question);
  const request = { kind: "answer" as const, model: toolsModel(call.settings), content, responseSchema };
  let steps: AnsweredStep[] = [];
  let only: RouteChoice | undefined;
  call.progress("Asking Gemini");
  for (;;) {
    const offer = exploration.offer();
    const answer = await call
      .run({ ...request, offer, steps, only })
      .catch((error: unknown) => (error instanceof RoutesError ? error : Promise.reject(error)));
    if (answer instanceof RoutesError) {
      // After a malformed call or a blank reply the same account can still answer, from Google's cache.
      const isFaulty = answer.reasons.every(({ failure }) => failure.kind === "empty");
      if (!isFaulty || steps.length === 0 || offer.isClosed) return exploration.answerFromRecord(request, answer);
      exploration.closeAt("faulty replies");
      continue;
    }
    const { step, route, payer } = answer;
    if (!step) return exploration.endedWith(answer);
    if (offer.isClosed) throw new FailureError(KEPT_CALLING);
    // Thought signatures and Google's cache hold for one account.
    only = { route, account: payer.account };
    exploration.countStep(answer.usage, payer.signIn);
    const results: AnsweredStep["results"] = [];
    for (const functionCall of step.calls) results.push(await exploration.run(functionCall));
    steps = [...steps, { ...step, results }];
  }
}

/** Runs one question's calls, and keeps them within its limits. */
class Exploration {
  readonly #call: Call;
  readonly #tree: Tree;
  readonly #question: ExploreRequest;
  readonly #instructions = readFileSync(packagePath("src/toolbox/explore.md"), "utf8");
  readonly #opened = new Set<string>();
  readonly #seen = new Set<TreeFile>();
  /** Each call and its result, as text that any route can take. */
  readonly #record: string[] = [];
  #steps = 0;
  #dollars = 0;
  #callsInStep = 0;
  #limit: Explored["limit"];
  #stepsPastLimit = 0;

  constructor(call: Call, tree: Tree, question: ExploreRequest) {
    this.#call = call;
    this.#tree = tree;
    this.#question = question;
  }

  offer(): ToolOffer {
    return {
      instructions: this.#instructions,
      tools: READ_ONLY_TOOLS,
      isRequired: this.#question.needsTools ?? false,
      isClosed: this.#limit !== undefined,
      countStep: (usage, signIn) => this.countStep([usage], signIn),
      call: async (name, args) => {
        const { text, isError } = await this.run({ name, args });
        return { content: [{ type: "text", text }], isError };
      },
    };
  }

  closeAt(limit: Explored["limit"]): void {
    this.#limit = limit;
  }

  /** Returns whether the model may still be waited for. */
  countStep(usage: Usage[], signIn?: SignIn): boolean {
    if (this.#limit) return ++this.#stepsPastLimit <= STEPS_PAST_A_LIMIT;
    const { maxSteps = LIMITS.maxSteps, maxDollars = LIMITS.maxDollars } = this.#question;
    const { cost, totalTokens } = totalUsage(usage, this.#call.runtime.priceOf);
    this.#steps++;
    this.#dollars += cost.total;
    this.#callsInStep = 0;
    if (this.#steps >= maxSteps) this.#limit = "steps";
    // To go on is to pay for another step, and then for the answer.
    else if (this.#dollars + 2 * cost.total > maxDollars) this.#limit = "dollars";
    else if (totalTokens > MAX_CONTEXT_TOKENS) this.#limit = "window";
    else if (signIn && !PAYERS[signIn].isPlan && !this.#hasRoomForTwo(totalTokens)) this.#limit = "spending";
    return true;
  }

  /** The calls of the step that reached a limit are still run, since that step has been paid for. */
  async run(functionCall: FunctionCall): Promise<AnsweredStep["results"][number]> {
    const { screen } = this.#call;
    const { text, isError, opened, matched = [] } = await this.#outputOf(functionCall);
    if (opened) this.#opened.add(opened.path);
    for (const file of opened ? [opened] : matched) this.#seen.add(file);
    this.#record.push(quoted(`${functionCall.name} ${JSON.stringify(functionCall.args)}`, text));
    const lines = [text, this.#limit && ANSWER_NOW].filter(Boolean);
    // Files have been screened, but their names have not.
    return { text: await screen.mask(lines.join("\n\n"), functionCall.name), isError };
  }

  /** Asks for the answer from what has been seen, on any route, once the payer of the steps can take no more. */
  async answerFromRecord(request: ToolRequest, error: RoutesError): Promise<Explored> {
    const failures = error.reasons.map(({ failure }) => failure);
    if (this.#record.length === 0 || failures.some(isFinal)) throw error;
    const text = ["You made these calls to look through the project.", ...this.#record, ANSWER_NOW].join("\n\n");
    const content = [...request.content, { type: "text" as const, text }];
    const answer = await this.#call.run({ ...request, content }).catch((last: unknown) => {
      if (!(last instanceof RoutesError) || this.#opened.size === 0) throw last;
      const opened = clip(oneLine([...this.#opened].join(", ")), MAX_OPENED_CHARS);
      throw new RoutesError(
        `${last.message}\nTo save the steps so far, name the files that Gemini opened: ${opened}`,
        last.reasons,
      );
    });
    const limit = failures.some(({ code }) => code === "spend-limit") ? "spending" : "retries";
    return { ...this.endedWith(answer), hadTools: true, limit };
  }

  endedWith(answer: Answer): Explored {
    return {
      answer,
      hadTools: answer.hadTools ?? false,
      opened: [...this.#opened],
      passages: [...this.#seen].map(({ path, text }) => ({ file: path, firstLine: 1, text })),
      // An agent's last step is its answer, and a limit that only that step reached has cut nothing short.
      limit: this.#callsInStep > 0 || this.#stepsPastLimit > 0 ? this.#limit : undefined,
    };
  }

  /** A request is reserved as if none of it were cached. */
  #hasRoomForTwo(inputTokens: number): boolean {
    const { runtime, settings } = this.#call;
    const { cost } = totalUsage([expectedCall(toolsModel(settings), inputTokens)], runtime.priceOf);
    return !spendRefusal(runtime, { price: 2 * cost.total });
  }

  async #outputOf(functionCall: FunctionCall): Promise<ToolOutput> {
    if (this.#stepsPastLimit > 0) return { text: "Not run.", isError: true };
    if (++this.#callsInStep > MAX_CALLS_IN_A_STEP) return { text: TOO_MANY_CALLS, isError: true };
    return runReadOnlyTool(this.#tree, functionCall, this.#call.progress);
  }
}
