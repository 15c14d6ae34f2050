// Pi's own Google providers bill a key or a project too, so their requests pass the same ledger and limits as ours.
import type { SignIn } from "../../core/account.ts";
import { once } from "../../core/lazy.ts";
import type { Host } from "./host.ts";
import type { ExtensionContext } from "./sdk.ts";

const SIGN_INS: Record<string, SignIn> = { google: "api-key", "google-vertex": "cloud" };

export function meterGoogleProviders(host: Host): void {
  const { pi } = host;
  const load = once(async () => new (await import("./chat/google-meter.ts")).GoogleMeter(host));
  const meterFor = async ({ model, sessionManager }: ExtensionContext) => {
    const signIn = SIGN_INS[model?.provider ?? ""];
    return model && signIn && { meter: await load(), call: { model, signIn, session: sessionManager.getSessionId() } };
  };
  pi.on("before_provider_request", async ({ payload }, ctx) => {
    const found = await meterFor(ctx);
    return found?.meter.beforeReply(found.call, payload as object);
  });
  pi.on("session_before_compact", async ({ preparation }, ctx) => {
    const found = await meterFor(ctx);
    return found?.meter.beforeSummary(found.call, preparation.tokensBefore);
  });
  pi.on("session_before_tree", async ({ preparation }, ctx) => {
    const found = preparation.userWantsSummary ? await meterFor(ctx) : undefined;
    return found?.meter.beforeSummary(found.call, ctx.getContextUsage()?.tokens ?? 0);
  });
}
