// The tools for a host that has no chat: GSD-2, an MCP client or a shell.

import { homedir } from "node:os";
import { createRouter, createRuntime, honourProxy, loadAgents } from "./app.ts";
import { anyOf } from "./core/abort.ts";
import type { CommandFor } from "./core/fix.ts";
import { once } from "./core/lazy.ts";
import type { Env } from "./core/settings.ts";
import type { Admin } from "./features/admin/admin.ts";
import { sweepSchedule } from "./features/upkeep/sweep-schedule.ts";
import type { Router } from "./routing/router.ts";
import type { Runtime } from "./runtime/runtime.ts";
import { problemReporter } from "./settings/problems.ts";
import type { Tool } from "./toolbox/define.ts";
import type { ToolResult } from "./toolbox/envelope.ts";
import type { Caller, ToolHost } from "./toolbox/host.ts";
import { Toolbox } from "./toolbox/toolbox.ts";

/** The first wait before a retry. It is Pi's default. */
const BACKOFF_MS = 2000;

export interface ToolService {
  runtime: Runtime;
  toolbox: Toolbox;
  run(tool: Tool, args: unknown, caller: Caller): Promise<ToolResult>;
  /** What an admin command needs, for this user. */
  admin(user: Pick<Admin, "ui" | "cwd" | "sessionId">): Promise<Admin>;
  /** Cancels the calls in progress, and ends every child process. */
  close(): Promise<void>;
}

export function createToolService(env: Env, warn: ToolHost["warn"], commandFor?: CommandFor): ToolService {
  const runtime = createRuntime(env, warn, homedir(), commandFor);
  const closing = new AbortController();
  const calls = new Set<Promise<ToolResult>>();
  let router: Promise<Router> | undefined;
  const useProxy = once(() => honourProxy(runtime));
  const routerOn = (runtime: Runtime): Promise<Router> =>
    useProxy().then(() => createRouter(runtime, () => BACKOFF_MS));
  const openRouter = (): Promise<Router> => (router ??= routerOn(runtime));
  const toolbox = new Toolbox({ runtime, warn, router: openRouter });
  const sweepSoon = sweepSchedule(runtime, warn, closing.signal);
  const warnOfNewProblems = problemReporter(runtime.settings, warn);

  return {
    runtime,
    toolbox,
    async run(tool, args, caller) {
      warnOfNewProblems();
      sweepSoon();
      const call = toolbox.run(tool, args, { ...caller, signal: anyOf(caller.signal, closing.signal) });
      calls.add(call);
      const result = await call.finally(() => calls.delete(call));
      return withTextInStructure(result);
    },
    async admin(user) {
      warnOfNewProblems();
      return { ...user, runtime, agents: await loadAgents(runtime), router: openRouter, createRouter: routerOn };
    },
    close: once(async () => {
      closing.abort();
      // A cancelled call still records what it spent.
      await Promise.allSettled(calls);
      await (await router?.catch(() => undefined))?.close();
      runtime.close();
    }),
  };
}

/** A script may read only the structured result, whose `data` has just the opening of a page. */
const withTextInStructure = (result: ToolResult): ToolResult => ({
  ...result,
  structuredContent: { ...result.structuredContent, text: result.content[0].text },
});
