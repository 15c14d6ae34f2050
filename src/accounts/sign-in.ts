import { isDeepStrictEqual } from "node:util";
import type { Account, Payer, SignIn } from "../core/account.ts";
import type { Fix } from "../core/fix.ts";

/**
 * Google bars using a personal Antigravity sign-in as another agent's worker. On it, only thin chat is offered: a
 * person's own words, typed in the TUI. Everything that would send more asks here first.
 */
export const allowanceOf = (signIn: SignIn): "everything" | "thin-chat" =>
  signIn === "personal" ? "thin-chat" : "everything";

/** The fix for every refusal on a personal sign-in. */
export const API_KEY_ROUTE: Fix = {
  lead: "To lift this limit, use an API key: set GEMINI_API_KEY and run",
  setting: "providers.antigravity.signIn",
  value: "api-key",
};

export const PAYERS: Record<SignIn, { label: string; payer: string; isPlan: boolean }> = {
  "api-key": { label: "API key", payer: "the key's project, per token", isPlan: false },
  cloud: { label: "Google Cloud project", payer: "the Cloud project, per token", isPlan: false },
  business: { label: "business sign-in", payer: "the organisation's plan", isPlan: true },
  "code-assist": { label: "Google sign-in (Code Assist)", payer: "the Code Assist licence", isPlan: true },
  personal: { label: "personal Google sign-in", payer: "your Google plan", isPlan: true },
};

/** `signIn` is the one that a running program has shown, where that can differ from the account's own. */
export function payerOf({ name, credential }: Account, signIn: SignIn): Payer {
  const { source, baseUrl = "", project, apiKey, location } = credential?.signIn === signIn ? credential : {};
  const endpoint = URL.parse(baseUrl)?.host;
  // Vertex serves a key from its global location, whichever is set.
  return { account: name, signIn, source, endpoint, project, location: apiKey ? undefined : location };
}

/** Such as "API key from GEMINI_API_KEY, sent to relay.example". */
export function describeCredential({ signIn, source, endpoint, project }: Payer): string {
  const details = [project && `project ${project}`, endpoint && `sent to ${endpoint}`].filter(Boolean);
  return [`${PAYERS[signIn].label}${source ? ` from ${source}` : ""}`, ...details].join(", ");
}

export const whoPays = (payer: Payer): string => `${describeCredential(payer)}, paid by ${PAYERS[payer.signIn].payer}`;

/** What to tell the user when a chat's payer is not the `last` one or, at its start, not the first account. */
export function payerChange(payer: Payer, last: Payer | undefined, firstAccount?: string): string | undefined {
  if (payer.account !== (last?.account ?? firstAccount))
    return `Switched to account ${payer.account}: ${whoPays(payer)}.`;
  return last && !isDeepStrictEqual(last, payer) ? `The sign-in has changed: ${whoPays(payer)}.` : undefined;
}

export function describePayer(payer: Payer): string[] {
  const isThin = allowanceOf(payer.signIn) === "thin-chat";
  return [
    `Sign-in: ${describeCredential(payer)}`,
    `Who pays: ${PAYERS[payer.signIn].payer}`,
    `Allows: ${isThin ? "thin chat only: your own words, typed in the TUI" : "everything"}`,
  ];
}
