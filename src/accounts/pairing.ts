// A key has an endpoint. Variables from different places combine, so any key could end up with a relay's address.
import { isIP } from "node:net";
import type { Account, Credential } from "../core/account.ts";
import { digestOf } from "../core/digest.ts";
import type { Failure } from "../core/failure.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { namedEndpointOf, secretOf } from "./credentials.ts";
import { writtenCredentials } from "./secrets.ts";
import { PAYERS } from "./sign-in.ts";

/** A key and an endpoint that the user has not put together. */
export interface NewPair {
  /** The item for the `pairedEndpoints` setting: the host, then a digest of the key and the whole address. */
  id: string;
  /** Such as "The API key from the apiKey setting would be sent to relay.example, ...". */
  description: string;
}

export function newPairOf(runtime: Runtime, { credential }: Account): NewPair | undefined {
  const endpoint = credential && namedEndpointOf(credential);
  if (!endpoint || isGoogleOrLocal(endpoint) || isWrittenTogether(runtime, credential)) return undefined;
  const host = URL.parse(endpoint)?.host || "unknown";
  const id = `${host}/${digestOf([secretOf(credential) ?? credential.id, endpoint]).slice(0, 12)}`;
  if (runtime.settings.current.pairedEndpoints.includes(id)) return undefined;
  const key = `The ${PAYERS[credential.signIn].label} from ${credential.source}`;
  return { id, description: `${key} would be sent to ${host}, which is not Google's and was not set beside it.` };
}

export function unpairedRefusal(runtime: Runtime, account: Account): Failure | undefined {
  const pair = newPairOf(runtime, account);
  if (!pair) return undefined;
  const value = [...runtime.settings.current.pairedEndpoints, pair.id].join(",");
  return {
    kind: "auth",
    code: "unpaired",
    message: `${pair.description} Nothing was sent.`,
    fix: { lead: "To allow that, run", setting: "pairedEndpoints", value },
  };
}

function isGoogleOrLocal(endpoint: string): boolean {
  const { protocol, hostname = "" } = URL.parse(endpoint) ?? {};
  const isLocal =
    ["localhost", "[::1]", "0.0.0.0"].includes(hostname) || (isIP(hostname) === 4 && hostname.startsWith("127."));
  return isLocal || (protocol === "https:" && hostname.endsWith(".googleapis.com"));
}

/** A sign-in that has no key belongs with an endpoint of its kind that was written with no key either. */
function isWrittenTogether(runtime: Runtime, credential: Credential): boolean {
  const secret = secretOf(credential);
  // Only Gemini CLI can see this key, so nothing can have been written beside it.
  if (credential.signIn === "api-key" && !secret) return false;
  return writtenCredentials(runtime).some(
    (written) =>
      written.signIn === credential.signIn &&
      secretOf(written) === secret &&
      namedEndpointOf(written) === namedEndpointOf(credential),
  );
}
