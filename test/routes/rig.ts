// The real router on a sandbox, with no Pi process around it.

import { onTestFinished } from "vitest";
import { createRouter } from "../../src/app.ts";
import type { RequestContext, RoutesError, ToolRequest } from "../../src/core/tool-request.ts";
import type { Router } from "../../src/routing/router.ts";
import { type FakeConfig, installFake } from "../support/fake-agent.ts";
import { runtimeOn, sandbox } from "../support/fixtures.ts";
import { type ApiRequest, call, grounded, type Reply, type Script } from "../support/gemini-api.ts";
import type { Sandbox, SandboxOptions } from "../support/sandbox.ts";

export const MODEL = "gemini-3.8-flash";

export const taskOf = (kind: ToolRequest["kind"], text: string, model = MODEL): ToolRequest => ({
  kind,
  model,
  content: [{ type: "text", text }],
});

/** The user's own words, without the context that Gemini CLI puts first. */
export const asked = (request: ApiRequest): string => request.body.contents.at(-1).parts.at(-1).text ?? "";

const searchFor = (query: string): Reply => call("google_web_search", { query });

/** A model that searches for what it is asked, and a search that finds one fact about its query. */
export const searching: Script = (request) => {
  if (request.kind === "search") return grounded([[`About ${request.prompt}.`, "https://facts.example/a"]]);
  return request.tools.includes("google_web_search") && request.results.length === 0
    ? searchFor(asked(request))
    : undefined;
};

/** As `searching`, except where `reply` answers a search. */
export const searchGives =
  (reply: Script): Script =>
  async (request) =>
    (request.kind === "search" && (await reply(request))) || searching(request);

export function drive(runner: Router) {
  onTestFinished(() => runner.close());
  const progress: string[] = [];
  const run = (task: ToolRequest, context: Partial<RequestContext> = {}) =>
    runner.run(task, { onProgress: (text) => progress.push(text), ...context });
  return {
    runner,
    progress,
    run,
    search: (query: string, context?: Partial<RequestContext>) => run(taskOf("search", query), context),
    answer: (prompt: string, context?: Partial<RequestContext>) => run(taskOf("answer", prompt), context),
  };
}

/** A runner of its own on the sandbox, as another Pi process would have. */
export const runnerOn = async (box: Sandbox) => drive(await createRouter(runtimeOn(box), () => 20));

export async function openRoutes(options: SandboxOptions = {}) {
  const box = await sandbox({ script: searching, ...options });
  return { box, api: box.api, ...(await runnerOn(box)) };
}

export async function openRoutesOnFake(config: FakeConfig, options: SandboxOptions) {
  const box = await sandbox({ script: searching, ...options });
  return { box, fake: installFake(box, config), ...(await runnerOn(box)) };
}

export const rejection = (work: Promise<unknown>): Promise<RoutesError & { failure?: object }> =>
  work.then(
    (answer) => Promise.reject(new Error(`It succeeded: ${JSON.stringify(answer)}`)),
    (error) => error,
  );
