// Pi loads this on every start, so it holds only what Pi must be told. The work is loaded on first use.

import { existsSync } from "node:fs";
import { ArgumentError } from "../../../core/arguments.ts";
import { messageOf } from "../../../core/failure.ts";
import { once } from "../../../core/lazy.ts";
import { deepResearchTool } from "../../../features/deep-research/definition.ts";
import { jobsFolder } from "../../../features/deep-research/folder.ts";
import { TOOLS } from "../../../features/tools.ts";
import { declarationOf, type Tool } from "../../../toolbox/define.ts";
import type { Toolbox } from "../../../toolbox/toolbox.ts";
import { validateArguments } from "../../../toolbox/validation.ts";
import type { Host } from "../host.ts";
import { callerOf } from "./caller.ts";
import { REPORT_MESSAGE, REVIEW_MESSAGE, renderBody, renderResultMessage, renderTitle } from "./cards.ts";
import type { ScraperRequest } from "./scraper.ts";
import { manageVisibility } from "./visibility.ts";

const ADAPTER = { id: "gemini-acp", label: "Gemini", capabilities: ["summarize", "extract"], priority: 50 };

export function registerTools(host: Host): void {
  const toolbox = once(async () => (await import("./toolbox.ts")).createToolbox(host));
  for (const tool of TOOLS) registerTool(host, tool, toolbox);
  const refreshVisibility = manageVisibility(host);
  deferRareTools(host, toolbox);
  offerToScraper(host, toolbox);
  registerReview(host, toolbox);
  registerDeepResearch(host, toolbox);
  host.command("gcs", {
    description: "Gemini search: status, override and the A2A server",
    completions: [
      "status",
      "override true",
      "override false",
      "install-a2a",
      ...["status", "start", "stop", "restart"].map((action) => `server ${action}`),
    ],
    async run(args, ctx) {
      const { runGcsCommand } = await import("./gcs-command.ts");
      return runGcsCommand(host, await toolbox(), args, ctx).finally(() => refreshVisibility(ctx));
    },
  });
}

function registerDeepResearch(host: Host, toolbox: () => Promise<Toolbox>): void {
  const jobs = once(async () => new (await import("./deep-research.ts")).DeepResearchJobs(host, await toolbox()));
  const follow = (): void => {
    // With no UI, Pi exits long before a job ends.
    if (!host.context()?.hasUI || !existsSync(jobsFolder(host.runtime))) return;
    jobs()
      .then((loaded) => loaded.followAll())
      .catch((error) => host.say(messageOf(error), "warning"));
  };
  host.pi.on("session_start", follow);
  // A call from inside a script is seen when the run ends.
  host.pi.on("agent_end", follow);
  host.pi.on("tool_execution_end", ({ toolName }) => {
    if (toolName === deepResearchTool.name) follow();
  });
  host.pi.registerMessageRenderer(REPORT_MESSAGE, renderResultMessage);
  host.command("gemini-deep-research", {
    description: "Start Deep Research on a question, or list, show or cancel its jobs",
    completions: ["cancel"],
    run: async (args, ctx) => (await jobs()).command(args, ctx),
  });
}

function registerReview(host: Host, toolbox: () => Promise<Toolbox>): void {
  const command = once(async () => new (await import("./review-command.ts")).ReviewCommand(host, await toolbox()));
  host.pi.registerMessageRenderer(REVIEW_MESSAGE, renderResultMessage);
  host.command("gemini-review", {
    description: "Have Gemini review uncommitted work, a branch, a commit or a range, while you go on",
    completions: ["staged", "HEAD", "main", "--dry-run", "cancel"],
    run: async (args, ctx) => (await command()).run(args, ctx),
  });
}

/** Without Pi's `tool_search`, which is off by default, no model could find a deferred tool. */
function deferRareTools(host: Host, toolbox: () => Promise<Toolbox>): void {
  const { pi } = host;
  const rare = TOOLS.filter(({ isRarelyNeeded }) => isRarelyNeeded);
  pi.on("session_start", (_event, { sessionManager }) => {
    const active = pi.getActiveTools();
    if (!active.includes("tool_search")) return;
    for (const tool of rare) registerTool(host, tool, toolbox, "deferred");
    // A conversation under way keeps its tools, since the model may have loaded one.
    if (sessionManager.getBranch().some(({ type }) => type === "message")) return;
    pi.setActiveTools(active.filter((name) => !rare.some((tool) => tool.name === name)));
  });
}

function registerTool({ pi }: Host, tool: Tool, toolbox: () => Promise<Toolbox>, exposure?: "deferred"): void {
  const { name, description, parameters } = declarationOf(tool);
  const { outputSchema, annotations } = tool;
  pi.registerTool({
    name,
    label: name,
    description,
    parameters,
    outputSchema,
    annotations,
    exposure,
    defaultActive: !tool.optIn,
    // Other extensions' hooks see the corrected arguments, which are the ones that run.
    prepareArguments(given) {
      const input = validateArguments(tool, given);
      if ("args" in input) return { ...input.args };
      // Pi's own error would have no code, and would repeat the whole input.
      const code = tool.errorCodes?.otherwise ?? `${name.toUpperCase()}_INVALID_PARAMETER`;
      throw new Error(`${code}: ${new ArgumentError("Argument", input.faults, input.example).message}`);
    },
    execute: async (_id, args, signal, onUpdate, ctx) =>
      (await toolbox()).run(tool, args, callerOf(ctx, signal, onUpdate)),
    renderCall: (args, theme, context) => renderTitle(tool, args, theme, context),
    renderResult: renderBody,
  });
}

/** pi-scraper's model-adapter protocol. Either extension may load first, so we both announce and answer. */
function offerToScraper(host: Host, toolbox: () => Promise<Toolbox>): void {
  const { pi, runtime } = host;
  const run = async (request: ScraperRequest, signal?: AbortSignal) =>
    (await import("./scraper.ts")).runForScraper(host, await toolbox(), request, signal);
  const announce = (wanted?: unknown): void => {
    const { capabilities, minPriority = 0 } = (wanted ?? {}) as { capabilities?: string[]; minPriority?: number };
    const isWanted = !capabilities?.length || capabilities.some((name) => ADAPTER.capabilities.includes(name));
    if (!isWanted || minPriority > ADAPTER.priority || !runtime.settings.current.offerModelAdapter) return;
    pi.events.emit("pi:model-adapter/register", { ...ADAPTER, adapter: { run } });
  };
  const stopListening = pi.events.on("pi:model-adapter/discover", announce);
  pi.on("session_start", () => announce());
  host.onClose(() => {
    stopListening();
    pi.events.emit("pi:model-adapter/unregister", { id: ADAPTER.id });
  });
}
