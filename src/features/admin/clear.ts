import { clearBans } from "../../accounts/bans.ts";
import { Cooldowns } from "../../accounts/cooldowns.ts";
import type { Runtime } from "../../runtime/runtime.ts";

export const runClearCooldowns = (runtime: Runtime): string =>
  new Cooldowns(runtime).endAll()
    ? "Every account and route will be tried again."
    : "No account or route is waiting out a quota or a failure.";

export const runClearBan = (runtime: Runtime): string =>
  clearBans(runtime)
    ? "Requests will be sent again. If Google has not restored the account, the next one stops them."
    : "No ban notice has been seen.";
