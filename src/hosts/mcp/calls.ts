// Connects the toolbox to an MCP client.

import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { CallToolResult, ElicitResult, InputRequiredResult, ServerContext } from "@modelcontextprotocol/server";
import { anyOf } from "../../core/abort.ts";
import { type CommandFor, shellCommandFor } from "../../core/fix.ts";
import { isRecord } from "../../core/json.ts";
import type { Env } from "../../core/settings.ts";
import type { Questions } from "../../core/ui.ts";
import { TOOLS } from "../../features/tools.ts";
import { createToolService, type ToolService } from "../../tool-service.ts";
import type { Caller } from "../../toolbox/host.ts";
import { type ClientLink, type Incoming, linkTo } from "./client-link.ts";

const ROOTS_TIMEOUT_MS = 5000;
const PERSON_TIMEOUT_MS = 600_000;

/** The reader is a model, whose user has no such command in their chat. */
const terminalCommandFor: CommandFor = (fix) => `\`${shellCommandFor(fix)}\` in a terminal`;

export class McpCalls {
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
    const client = linkTo(incoming, [name, given]);
    const cwd = (await firstRoot(client)) ?? process.cwd();
    const needsRoots = await client.inputRequired();
    if (needsRoots) return needsRoots;

    const unanswered = new AbortController();
    const { content, structuredContent, isError } = await this.#service.run(tool, args, {
      cwd,
      sessionId: this.#sessionId,
      signal: anyOf(incoming.context.mcpReq.signal, unanswered.signal),
      onProgress: progressSender(incoming.context),
      ...dialogsOf(client, () => unanswered.abort()),
    });
    return (await client.inputRequired()) ?? { content, structuredContent, isError };
  }

  close(): Promise<void> {
    return this.#service.close();
  }
}

/** Asked for at each call, since a client's roots can change. */
async function firstRoot(client: ClientLink): Promise<string | undefined> {
  if (!client.capabilities.roots) return undefined;
  const result = await client.ask({ method: "roots/list" }, ROOTS_TIMEOUT_MS);
  const roots: unknown[] = isRecord(result) && Array.isArray(result.roots) ? result.roots : [];
  return roots.map(folderOf).find(Boolean);
}

/** A root may be a file, or on another machine. */
function folderOf(root: unknown): string | undefined {
  try {
    const path = fileURLToPath((root as { uri: string }).uri);
    return statSync(path).isDirectory() ? path : undefined;
  } catch {
    return undefined;
  }
}

function progressSender({ mcpReq }: ServerContext): Caller["onProgress"] {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return (message) => {
    const params = { progressToken, progress: ++progress, message };
    // It fails only when the client has gone, which also cancels the call.
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };
}

/** A question that gets no answer calls `cancel`. A headless client declines by itself, so no refusal is a person's no. */
function dialogsOf(client: ClientLink, cancel: () => void): Questions {
  const { elicitation } = client.capabilities;
  const showsForms = elicitation && (elicitation.form || !elicitation.url);
  if (!showsForms) return {};

  const choose = async (message: string, options: string[]): Promise<string | undefined> => {
    // Some clients accept a form with no fields unasked, so even a yes is a field.
    const properties = { answer: { type: "string" as const, title: "Answer", enum: options } };
    const params = { message, requestedSchema: { type: "object" as const, properties, required: ["answer"] } };
    const result = await client.ask({ method: "elicitation/create", params }, PERSON_TIMEOUT_MS);
    const { action, content } = (result ?? {}) as Partial<ElicitResult>;
    const chosen = action === "accept" ? options.find((option) => option === content?.answer) : undefined;
    if (!chosen && action !== "decline") cancel();
    return chosen;
  };
  return {
    choose,
    confirm: async (title, message) => (await choose(`${title}\n${message}`, ["No", "Yes"])) === "Yes" || undefined,
  };
}
