import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { CARD, renderCard } from "./pi/cards.ts";
import { registerContinuation } from "./pi/continuation.ts";
import { createHost } from "./pi/host.ts";
import { registerProviders } from "./pi/providers.ts";
import { registerTools } from "./pi/tools/register.ts";

export default function piGemini(pi: ExtensionAPI): void {
  const host = createHost(pi);
  registerProviders(host);
  registerContinuation(host);
  pi.registerEntryRenderer(CARD, renderCard);
  registerTools(host);
}
