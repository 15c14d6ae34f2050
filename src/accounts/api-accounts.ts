// Which accounts the `api` route may bill, and where they stand among the other routes.

import type { Credential } from "../core/account.ts";
import type { RouteAccount } from "../core/tool-request.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { buildCredential, isDirectlyUsable, type VariableSource } from "./credentials.ts";
import { DEFAULT_ACCOUNT, geminiAccounts, isCliAvailable, turnedOffKeys } from "./gemini-accounts.ts";
import { hostGoogleKey, savedKeys } from "./key-sources.ts";
import { newPairOf } from "./pairing.ts";

const FALLBACK_ISSUER = "api";

/** The accounts whose credential we can use ourselves, then any key that belongs to no account. */
export function apiAccounts(runtime: Runtime): RouteAccount[] {
  const accounts = geminiAccounts(runtime);
  const own = accounts.filter(({ credential, problem }) => problem || isDirectlyUsable(credential));
  const hasCliOnlyAccount =
    accounts.some((account) => account.credential && !own.includes(account)) && isCliAvailable(runtime);
  const listed = own.map((account) => ({ account, isFallback: hasCliOnlyAccount }));
  // Another key must not be used in place of an account that is held back, nor to get round its endpoint.
  if (accounts.some((account) => account.problem ?? (own.includes(account) && newPairOf(runtime, account))))
    return listed;

  const turnedOff = turnedOffKeys(runtime);
  const isAllowed = ({ env }: VariableSource): boolean => !turnedOff.includes(env.GEMINI_API_KEY?.trim() ?? "");
  const saved = savedKeys(runtime).filter(isAllowed);
  const { accounts: entries, apiKeyFallback } = runtime.settings.current;
  // Beside accounts that have keys of their own, only a key that was saved for this package counts.
  const credential = keyFrom(
    runtime,
    own.length > 0 ? saved : [...saved, { env: runtime.env }, ...hostGoogleKey(runtime)].filter(isAllowed),
  );
  const isUnused = credential && !own.some((account) => account.credential?.apiKey === credential.apiKey);
  if (own.length > 0 && !isUnused) return listed;

  const isOnlyCredential = own.length === 0 && !hasCliOnlyAccount && entries.length === 0;
  const isImplied = isOnlyCredential || saved.length > 0;
  const needsConsent = apiKeyFallback === "off" || (apiKeyFallback === "ask" && !isImplied);
  const account = { issuer: FALLBACK_ISSUER, name: DEFAULT_ACCOUNT, env: {}, credential };
  return [...listed, { account, isFallback: own.length > 0 || hasCliOnlyAccount, needsConsent }];
}

/** The key for an agent that has none of its own: one saved for this package, or else the exported one. */
export const keyForAgent = (runtime: Runtime): Credential | undefined =>
  keyFrom(runtime, [...savedKeys(runtime), { env: runtime.env }]);

function keyFrom(runtime: Runtime, sources: VariableSource[]): Credential | undefined {
  const exportedEndpoint = { env: { ...runtime.env, GEMINI_API_KEY: undefined } };
  const credential = buildCredential("api-key", [...sources, exportedEndpoint]);
  return credential.apiKey ? credential : undefined;
}
