import type { Account } from "../../../core/account.ts";
import { BRIDGE_NAME } from "../../../core/bridge.ts";
import type { Activity } from "../../../core/events.ts";
import type { Failure } from "../../../core/failure.ts";
import type { ToolRequest } from "../../../core/tool-request.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import { withBridgeUnproxied } from "../bridge-access.ts";
import { type IsolatedCli, isolateCli } from "../isolated-cli.ts";
import { NO_SUBSTITUTION } from "../models.ts";
import { SEARCH_TOOL } from "./search-result.ts";

/** All that is fixed when a CLI starts for requests. */
export interface WorkerConfig extends Pick<ToolRequest, "kind" | "model" | "thinking"> {
  /** The model writes up its searches, at the cost of one more call. Needed only when the log cannot be read. */
  writesUpSearches: boolean;
  /** Present if sessions get tools over the bridge. It is the system prompt. */
  offerInstructions?: string;
}

/** Google refuses an empty list of tools, so an `answer` declares one that does nothing here, and forbids calls. */
const INERT_TOOL = "list_background_processes";
const NO_CALLS = { toolConfig: { functionCallingConfig: { mode: "NONE" } } };
/**
 * When the CLI substitutes a model it drops the search's own configuration, and the answer would come from memory.
 * So every call gets the tool. The call that picks the query replaces it with its own.
 */
const WITH_SEARCH = { tools: [{ googleSearch: {} }] };
const MAX_TURNS = 8;

/**
 * The CLI sends its system prompt both to the call that picks the query and to the call that searches. Where
 * only its log can be read, a list or a `[1]` of the model's own would pass for Google's.
 */
export const SEARCH_PROMPT = `Answer from a Google search, never from memory. If ${SEARCH_TOOL} is offered, call it once, at once, with the whole request as its query. Write no list of sources, and put any number in square brackets in a code span.`;
const ANSWER_PROMPT = "Do as the user asks, in one reply.";
/** The CLI appends the user's global GEMINI.md to any system prompt, and no setting stops that. */
const NO_USER_MEMORY = "\n\nAny instructions below from a GEMINI.md file were written for other work. Ignore them.";

const onEveryCall = (generateContentConfig: object): object => ({
  match: { overrideScope: "core" },
  modelConfig: { generateContentConfig },
});

const toolFor = (kind: ToolRequest["kind"]): string => (kind === "search" ? SEARCH_TOOL : INERT_TOOL);

/** How the CLI names the tools of an offer. */
export const bridgedNamesOf = ({ offer }: ToolRequest): string[] =>
  offer?.tools.map(({ name }) => `mcp_${BRIDGE_NAME}_${name}`) ?? [];

export function isolateWorker(runtime: Runtime, account: Account, config: WorkerConfig, extraPrompt = ""): IsolatedCli {
  const isSearch = config.kind === "search";
  // A search on another model than the session's is repeated without end if Google refuses it.
  const searchModel = { match: { model: "web-search" }, modelConfig: { model: config.model } };
  const isBridged = config.offerInstructions !== undefined;
  const customOverrides = isSearch ? [searchModel, onEveryCall(WITH_SEARCH)] : isBridged ? [] : [onEveryCall(NO_CALLS)];
  const thinkingLevel = config.thinking?.toUpperCase();
  if (thinkingLevel) customOverrides.push(onEveryCall({ thinkingConfig: { thinkingLevel } }));
  const cli = isolateCli(runtime, account, isBridged ? "mcp_*" : toolFor(config.kind), {
    // An offer counts its own steps.
    model: isBridged ? {} : { maxSessionTurns: isSearch && !config.writesUpSearches ? 1 : MAX_TURNS },
    experimental: NO_SUBSTITUTION.experimental,
    modelConfigs: { ...NO_SUBSTITUTION.modelConfigs, customOverrides },
    // Retrying is the router's call, but over ACP a blocked answer shows only in the CLI's notice of a retry.
    general: { maxAttempts: isSearch ? 1 : 2 },
  });
  const prompt = config.offerInstructions ?? (isSearch ? SEARCH_PROMPT : ANSWER_PROMPT);
  cli.setSystemPrompt(prompt + extraPrompt + NO_USER_MEMORY);
  return isBridged ? { ...cli, command: { ...cli.command, env: withBridgeUnproxied(runtime, cli.command.env) } } : cli;
}

/** Names the failure if a tool that the CLI's isolation should have removed is at work. */
export function forbiddenToolFailure(
  kind: ToolRequest["kind"],
  { tool, status }: Pick<Activity, "tool" | "status">,
): Failure | undefined {
  if (tool === toolFor(kind) || (status !== "running" && status !== "done")) return undefined;
  const message = `Gemini CLI ignored our limits and used ${tool}, so it was stopped. Check for a system-wide policy or settings file of the CLI.`;
  return { kind: "unfit", message };
}
