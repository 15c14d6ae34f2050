import { usualApiVersion } from "../../accounts/credentials.ts";
import type { Credential } from "../../core/account.ts";
import { type Failure, withAdvice } from "../../core/failure.ts";

const GEMINI_HOST = "https://generativelanguage.googleapis.com";
const CODE_ASSIST_HOST = "https://cloudcode-pa.googleapis.com";
const MULTI_REGIONS = ["us", "eu"];

/** Spelled out for Pi's client, which would otherwise take another account's from the environment. */
export function serverOf({ signIn, apiKey, baseUrl, apiVersion, location }: Credential): {
  baseUrl: string;
  apiVersion: string;
} {
  const googles = signIn === "api-key" ? GEMINI_HOST : vertexHost(apiKey ? undefined : location);
  return { baseUrl: baseUrl ?? googles, apiVersion: apiVersion ?? usualApiVersion(signIn) };
}

/** Where a credential's calls go, down to the collection that holds the models. */
export function endpointOf(credential: Credential): string {
  const { signIn, apiKey, project, location } = credential;
  const { baseUrl, apiVersion } = serverOf(credential);
  const root = `${baseUrl}/${apiVersion}`;
  return signIn === "api-key" || apiKey ? root : `${root}/projects/${project}/locations/${location}`;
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
