// The admin commands on a runtime, with no host around them.
import { createRouter } from "../../src/app.ts";
import { runSlashAdmin } from "../../src/hosts/pi/commands/slash-admin.ts";
import type { Runtime } from "../../src/runtime/runtime.ts";

/** There is nobody to ask, unless `ui` has questions. */
export const adminOn = (runtime: Runtime, { ui = {}, ...more }: any = {}) => ({
  runtime,
  cwd: runtime.home,
  agents: [],
  createRouter: (trial: Runtime) => createRouter(trial, () => 1),
  ui: { say() {}, wait: (_message, work) => work(), ...ui },
  ...more,
});

export const runAdmin = async (runtime: Runtime, line: string, more?: object) =>
  (await runSlashAdmin(adminOn(runtime, more), line))?.text;
