import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import ipaddr from "ipaddr.js";
import { getProxyForUrl } from "proxy-from-env";
import type { Settings } from "../core/settings.ts";

export interface Network {
  /** Every address of a host name. */
  resolve(hostname: string): Promise<LookupAddress[]>;
  /** Whether an IP address is on the internet, and not this machine's or its network's. */
  isPublic(address: string): boolean;
  /** The proxy that the environment names for an address, if any. */
  proxyFor(url: URL): string | undefined;
  /** For Google's redirects only. Pages go through the address checks in guard.ts. */
  fetch: typeof fetch;
}

/** What a fetch needs, besides its address. */
export interface FetchOptions {
  network: Network;
  settings: Pick<Settings, "fetchAllowRanges" | "fetchTrustProxy" | "resolveRedirects">;
  signal?: AbortSignal;
}

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

export const SYSTEM_NETWORK: Network = {
  resolve: (hostname) => lookup(hostname, { all: true }),
  isPublic(address) {
    const ip = ipaddr.process(address);
    return ip.range() === "unicast" && (ip.kind() === "ipv4" || ip.match(GLOBAL_IPV6));
  },
  proxyFor: (url) => getProxyForUrl(url.href) || undefined,
  fetch: (...request) => fetch(...request),
};
