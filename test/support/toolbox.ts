// The real toolbox, router and store on a sandbox, with no Pi process around them.

import { onTestFinished } from "vitest";
import { createRouter, createRuntime } from "../../src/app.ts";
import { once } from "../../src/core/lazy.ts";
import { TOOLS } from "../../src/features/tools.ts";
import type { Runtime } from "../../src/runtime/runtime.ts";
import type { Caller } from "../../src/toolbox/host.ts";
import { Toolbox } from "../../src/toolbox/toolbox.ts";
import type { Network } from "../../src/web/network.ts";
import { LOOPBACK_NETWORK } from "../toolbox/tools/support.ts";
import { sandbox } from "./fixtures.ts";
import type { Sandbox, SandboxOptions } from "./sandbox.ts";

/** Each call gives another host on the same home folder, as another Pi process would be. */
export function toolboxOn(
  box: Sandbox,
  replace: (runtime: Runtime, warn: (text: string) => void) => object = () => ({}),
  network: Network = LOOPBACK_NETWORK,
) {
  const warnings: string[] = [];
  const warn = (text: string) => warnings.push(text);
  const created = createRuntime(box.env, warn, box.home);
  const runtime: Runtime = Object.assign(created, replace(created, warn));
  const router = once(() => createRouter(runtime, () => 20));
  const toolbox = new Toolbox({ runtime, router, warn, network });
  onTestFinished(async () => {
    await (await router()).close();
    runtime.close();
  });
  const use = async (name: string, args: object, caller: Partial<Caller> = {}) => {
    const tool = TOOLS.find((each) => each.name === name);
    const result = await toolbox.run(tool, args, { cwd: box.project, sessionId: "session", ...caller });
    return { ...result, text: result.content[0].text, data: result.details.data as any };
  };
  return { box, api: box.api, runtime, toolbox, warnings, use };
}

/** On the `api` route, unless the settings say otherwise. */
export const openToolbox = async (options: SandboxOptions = {}) =>
  toolboxOn(await sandbox({ ...options, settings: { routes: ["api"], ...options.settings } }));
