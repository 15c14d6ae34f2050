// Connects the toolbox to an MCP client.

import { randomUUID } from "node:crypto";
import type { CallToolResult, ElicitResult, InputRequiredResult } from "@modelcontextprotocol/server";
import { anyOf } from "../../core/abort.ts";
import { type CommandFor, shellCommandFor } from "../../core/fix.ts";
import type { Env } from "../../core/settings.ts";
import type { Questions } from "../../core/ui.ts";
import { TOOLS } from "../../features/tools.ts";
import { createToolService, type ToolService } from "../../tool-service.ts";
import { type ClientLink, type Incoming, linkTo } from "./client-link.ts";
import { reportProgress } from "./progress.ts";
import { Roots } from "./roots.ts";

/** Codex 0.177 has the smallest cap: it cuts the middle out of 40,000 bytes, its own wrapping included. */
const MAX_RESULT_BYTES = 38_000;
const PERSON_TIMEOUT_MS = 600_000;

const ABOUT_VARIABLES =
  "(an exported key counts only if this server's entry passes it on: by `env_vars` in Codex, and `env` elsewhere)";

/** The reader is a model, whose user has no such command in their chat. */
const terminalCommandFor: CommandFor = (fix) => {
  const isSetup = "command" in fix && fix.command === "setup";
  return `\`${shellCommandFor(fix)}\` in a terminal${isSetup ? ` ${ABOUT_VARIABLES}` : ""}`;
};

export class McpCalls {
  readonly roots = new Roots();
  readonly #service: ToolService;
  readonly #sessionId = randomUUID();

  constructor(env: Env) {
    // Gemini CLI marks its MCP servers as it marks its shell, where we start no CLI. Here a worker is safe, since it
    // loads no MCP server.
    this.#service = createToolService({ ...env, GEMINI_CLI: undefined }, console.error, terminalCommandFor);
  }

  /** Resolves to `undefined` if no tool has the name. */
  async answer(
    name: string,
    given: object,
    incoming: Incoming,
  ): Promise<CallToolResult | InputRequiredResult | undefined> {
    const tool = TOOLS.find((tool) => tool.name === name);
    if (!tool) return undefined;
    // Gemini CLI adds this parameter to every schema, and forwards it.
    const { wait_for_previous: _, ...args } = given as Record<string, unknown>;
    const round = new AbortController();
    const client = linkTo(incoming, [name, given], () => round.abort());
    const [cwd = process.cwd(), ...otherRoots] = await this.roots.of(client);
    const needsRoots = await client.inputRequired();
    if (needsRoots) return needsRoots;

    const progress = reportProgress(incoming.context);
    const running = this.#service.run(tool, args, {
      cwd,
      otherRoots,
      maxResultBytes: MAX_RESULT_BYTES,
      sessionId: this.#sessionId,
      signal: anyOf(incoming.context.mcpReq.signal, round.signal),
      onProgress: progress.report,
      ...dialogsOf(client),
    });
    // Text alone: given a structured result too, Claude Code shows its model that in place of the text, and Codex both.
    const { content, isError } = await running.finally(progress.stop);
    return (await client.inputRequired()) ?? { content, isError };
  }

  close(): Promise<void> {
    return this.#service.close();
  }
}

/** A headless client cancels or declines by itself, so no refusal is a person's no, and the error names what grants it. */
function dialogsOf(client: ClientLink): Questions {
  const { elicitation } = client.capabilities;
  const showsForms = elicitation && (elicitation.form || !elicitation.url);
  if (!showsForms) return {};

  const choose = async (message: string, options: string[]): Promise<string | undefined> => {
    // Some clients accept a form with no fields unasked, so even a yes is a field.
    const properties = { answer: { type: "string" as const, title: "Answer", enum: options } };
    const params = { message, requestedSchema: { type: "object" as const, properties, required: ["answer"] } };
    const result = await client.ask({ method: "elicitation/create", params }, PERSON_TIMEOUT_MS);
    const { action, content } = (result ?? {}) as Partial<ElicitResult>;
    return action === "accept" ? options.find((option) => option === content?.answer) : undefined;
  };
  return {
    choose,
    confirm: async (title, message) => (await choose(`${title}\n${message}`, ["No", "Yes"])) === "Yes" || undefined,
  };
}
