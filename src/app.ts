// Builds the services, for every host. What does the work is loaded on first use.

import { homedir } from "node:os";
import { join } from "node:path";
import { heldSecrets } from "./accounts/secrets.ts";
import type { Agent } from "./backends/agent.ts";
import { AGENTS } from "./backends/registry.ts";
import { priceOf } from "./core/catalogue.ts";
import { shellCommandFor } from "./core/fix.ts";
import { Redactor } from "./core/redactor.ts";
import type { Env } from "./core/settings.ts";
import type { Router } from "./routing/router.ts";
import { rootIn } from "./runtime/environment.ts";
import { Children } from "./runtime/processes/children.ts";
import { Converters } from "./runtime/processes/converters.ts";
import type { Runtime } from "./runtime/runtime.ts";
import { Store } from "./runtime/store/store.ts";
import { createTrace } from "./runtime/trace.ts";
import { SettingsFile, settingsPathIn } from "./settings/file.ts";

/** Starts nothing and writes nothing. */
export function createRuntime(
  env: Env,
  warn: (text: string) => void,
  home = homedir(),
  commandFor = shellCommandFor,
): Runtime {
  const root = rootIn(home);
  const settings = new SettingsFile(settingsPathIn(root), env);
  const redactor = (): Redactor => new Redactor(heldSecrets(runtime));
  const runtime: Runtime = {
    env,
    home,
    root,
    settings,
    store: new Store(join(root, "state.db"), warn),
    children: new Children({ env, home, root }, redactor),
    converters: new Converters(env),
    trace: createTrace({ env, home, root }, settings),
    hostKeys: {},
    redactor,
    commandFor,
    priceOf: (model) => priceOf(model, Date.now()),
    close() {
      runtime.converters.close();
      runtime.store.close();
    },
  };
  return runtime;
}

/** For a host that does not see to this itself. Most runs have no proxy, and load nothing. */
export async function honourProxy({ env }: Runtime): Promise<void> {
  const hasProxy = Object.entries(env).some(([name, value]) => value && /^https?_proxy$/i.test(name));
  if (hasProxy) (await import("./runtime/proxy.ts")).sendThroughProxy(env);
}

export const loadAgents = (runtime: Runtime): Promise<Agent[]> =>
  Promise.all(AGENTS.map((agent) => agent.load(runtime)));

/** `baseDelayMs` gives the first wait before a retry. */
export async function createRouter(runtime: Runtime, baseDelayMs: () => number): Promise<Router> {
  const { Router } = await import("./routing/router.ts");
  const { ApiRoute } = await import("./backends/api/route.ts");
  const agentRoutes = await Promise.all((await loadAgents(runtime)).map((agent) => agent.createRoutes()));
  return new Router(runtime, [new ApiRoute(runtime), ...agentRoutes.flat()], baseDelayMs);
}
