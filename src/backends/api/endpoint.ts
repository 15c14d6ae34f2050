import type { Credential } from "../../core/account.ts";
import { type Failure, withAdvice } from "../../core/failure.ts";

const GEMINI_HOST = "https://generativelanguage.googleapis.com";
const CODE_ASSIST_HOST = "https://cloudcode-pa.googleapis.com";
const MULTI_REGIONS = ["us", "eu"];

/**
 * Where a credential's calls go, down to the collection that holds the models. It is always spelled out, or Google's
 * client would take an endpoint from the environment that belongs to another account. The versions are Gemini CLI's.
 */
export function endpointOf({ signIn, apiKey, baseUrl, apiVersion, project, location }: Credential): string {
  if (signIn === "api-key") return `${baseUrl ?? GEMINI_HOST}/${apiVersion ?? "v1beta"}`;
  const root = `${baseUrl ?? vertexHost(apiKey ? undefined : location)}/${apiVersion ?? "v1beta1"}`;
  return apiKey ? root : `${root}/projects/${project}/locations/${location}`;
}

function vertexHost(location = "global"): string {
  if (location === "global") return "https://aiplatform.googleapis.com";
  return MULTI_REGIONS.includes(location)
    ? `https://aiplatform.${location}.rep.googleapis.com`
    : `https://${location}-aiplatform.googleapis.com`;
}

/** Names the endpoint in a failure that happened on the way to Google, which the error itself does not. */
export function withEndpoint(failure: Failure, credential: Credential | undefined): Failure {
  if (!credential || (failure.code !== "web-page" && failure.code !== "unreachable")) return failure;
  const endpoint =
    credential.signIn === "code-assist" ? (credential.baseUrl ?? CODE_ASSIST_HOST) : endpointOf(credential);
  const cause = `${URL.parse(endpoint)?.host ?? "The account's endpoint"}: ${failure.cause}`;
  return { ...failure, ...withAdvice(cause, "Check the network, any proxy and the account's endpoint.") };
}
