import { sweepSchedule } from "../../features/upkeep/sweep-schedule.ts";
import { registerContinuation } from "./chat/continuation.ts";
import { registerCommands } from "./commands/register.ts";
import { CARD, NOTICE, renderCard, renderNotice } from "./entries/cards.ts";
import { registerPassages } from "./entries/passages.ts";
import { meterGoogleProviders } from "./google/register.ts";
import { createHost, type Host } from "./host.ts";
import { registerProviders } from "./providers/register.ts";
import type { ExtensionAPI } from "./sdk.ts";
import { registerSessionFlags } from "./session/flags.ts";
import { registerSessionState } from "./session/state.ts";
import { avoidOriginals } from "./startup/originals.ts";
import { registerTools } from "./tools/register.ts";

/** Registers everything and starts nothing. */
export function register(api: ExtensionAPI): void {
  const { pi, isClaimed, warnings } = avoidOriginals(api);
  const host = createHost(pi);
  for (const warning of warnings) host.say(warning, "warning");

  registerSessionState(host);
  registerSessionFlags(host);
  registerCommands(host, registerProviders(host, isClaimed));
  registerTools(host);
  meterGoogleProviders(host);
  scheduleSweep(host);
  if (!isClaimed("gemini-continuation")) registerContinuation(host);
  pi.registerEntryRenderer(CARD, renderCard);
  pi.registerEntryRenderer(NOTICE, renderNotice);
  registerPassages(host);
}

function scheduleSweep(host: Host): void {
  const closing = new AbortController();
  host.onClose(() => closing.abort());
  const sweepSoon = sweepSchedule(host.runtime, (text) => host.say(text, "warning"), closing.signal);
  host.pi.on("agent_start", sweepSoon);
}
