import { unescape as unescapePercents } from "node:querystring";
import { withDeadline } from "../core/abort.ts";
import type { FetchOptions } from "./network.ts";

const REDIRECT_ORIGIN = "https://vertexaisearch.cloud.google.com";
const REDIRECT_DEADLINE_MS = 3000;

/** Parses an http or https address. Anything else gives `undefined`. */
export function webUrl(address: string, base?: URL): URL | undefined {
  const url = URL.parse(address, base);
  return url && ["http:", "https:"].includes(url.protocol) ? url : undefined;
}

/** One spelling for the addresses of a page: no fragment, tracking parameters or trailing slash. */
export function normalizedUrl(address: string): string {
  const url = webUrl(address);
  if (!url) return address;
  const kept = [...url.searchParams].filter(([name]) => !/^(utm_.*|gclid|fbclid)$/.test(name));
  return url.origin + url.pathname.replace(/\/$/, "") + (kept.length > 0 ? `?${new URLSearchParams(kept)}` : "");
}

/** The web addresses written in a text. Brackets count as part of one only in pairs, as on Wikipedia. */
export function linksIn(text: string): string[] {
  const links = text.match(/https?:\/\/(?:[^\s<>()[\]"`。，、）」]|\([^\s()]{0,200}\)){1,2000}/gi) ?? [];
  return [...new Set(links.map((link) => link.replace(/[.,;:!?*']{1,9}$/, "")))];
}

/** Makes each link to the site of `address` relative, so that the text gives away neither its host nor its password. */
export function withoutOrigin(text: string, address: string): string {
  const url = webUrl(address);
  if (!url) return text;
  const originWithPassword = new URL("/", url).href.slice(0, -1);
  return text.replaceAll(originWithPassword, "").replaceAll(url.origin, "");
}

/** What follows an address's `#`, as it would be written in the page. */
export const fragmentOf = (address: string): string => unescapePercents(webUrl(address)?.hash.slice(1) ?? "");

export function isGoogleRedirect(address: string): boolean {
  const url = webUrl(address);
  return url?.origin === REDIRECT_ORIGIN && url.pathname.startsWith("/grounding-api-redirect/");
}

/** Where each of Google's redirects leads. One that fails or is late is left out, and still works as a link. */
export async function resolveRedirects(
  options: FetchOptions & { progress(text: string): void },
  sources: { url: string }[],
): Promise<Map<string, string>> {
  const targets = new Map<string, string>();
  const redirects = [...new Set(sources.map(({ url }) => url))].filter(isGoogleRedirect);
  if (!options.settings.resolveRedirects || redirects.length === 0) return targets;
  options.progress("Resolving links");
  const signal = withDeadline(options.signal, REDIRECT_DEADLINE_MS);
  await Promise.allSettled(
    redirects.map(async (address) => {
      const response = await options.network.fetch(address, { method: "HEAD", redirect: "manual", signal });
      const target = webUrl(response.headers.get("location") ?? "");
      if (target) targets.set(address, target.href);
    }),
  );
  options.signal?.throwIfAborted();
  return targets;
}

/** For a file's page on GitHub, the address of the file itself. */
export function rawFileUrl({ hostname, pathname }: URL): URL | undefined {
  const [, repository, path] = /^\/([^/]+\/[^/]+)\/blob\/(.+\/.+)/.exec(pathname) ?? [];
  if (!repository || !/^(www\.)?github\.com$/.test(hostname)) return undefined;
  return new URL(`https://raw.githubusercontent.com/${repository}/${path}`);
}
