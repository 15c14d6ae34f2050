// A model or a page chooses what is fetched, so a fetch must not reach this machine or its network.
import type { LookupAddress } from "node:dns";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { unlessAborted } from "../core/abort.ts";
import { messageOf } from "../core/failure.ts";
import type { FetchOptions } from "./network.ts";

/** A place that may be connected to. */
export interface FetchTarget {
  url: URL;
  /** Connect to these and to nothing else, so that a second DNS answer cannot differ. */
  addresses: LookupAddress[];
  proxy?: string;
  /** False for a range that the user has allowed, and for a name that only the proxy can look up. */
  isPublic: boolean;
}

export const hostnameOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "");

/** Looks the host up, and throws unless every address of it may be reached. */
export async function guardedTarget(options: FetchOptions, url: URL, signal: AbortSignal): Promise<FetchTarget> {
  const proxy = options.network.proxyFor(url);
  const addresses = await unlessAborted(addressesOf(options, hostnameOf(url), proxy !== undefined), signal);
  for (const { address } of addresses) guardAddress(options, address);
  const isPublic = addresses.length > 0 && addresses.every(({ address }) => options.network.isPublic(address));
  return { url, addresses, proxy, isPublic };
}

async function addressesOf(
  { network, settings }: FetchOptions,
  hostname: string,
  isProxied: boolean,
): Promise<LookupAddress[]> {
  if (isIP(hostname)) return [{ address: hostname, family: isIP(hostname) }];
  try {
    return await network.resolve(hostname);
  } catch (error) {
    if (!isProxied) throw error;
    if (settings.fetchTrustProxy) return [];
    throw new Error(
      `${hostname} could not be looked up (${messageOf(error)}), so it may be private. If only your proxy can look ` +
        "names up, and it keeps private hosts out of reach, turn on the setting fetch.trustProxy.",
    );
  }
}

/** Throws unless the address is public, or in a range that the user has allowed. */
export function guardAddress({ network, settings }: FetchOptions, address: string): void {
  if (network.isPublic(address)) return;
  const ip = ipaddr.process(address);
  const isAllowed = settings.fetchAllowRanges.some((written) => {
    const [range, bits] = parseRange(written);
    return range.kind() === ip.kind() && ip.match(range, bits);
  });
  if (isAllowed) return;
  throw new Error(
    `${ip} is not a public address. If it is your proxy's, add its range to the fetch.allowRanges setting, ` +
      'such as ["198.18.0.0/15"].',
  );
}

function parseRange(written: string): ReturnType<typeof ipaddr.parseCIDR> {
  const range = isIP(written) ? `${written}/${isIP(written) === 4 ? 32 : 128}` : written;
  if (ipaddr.isValidCIDR(range)) return ipaddr.parseCIDR(range);
  throw new Error(`The fetch.allowRanges setting cannot hold "${written}", which is not a range like 198.18.0.0/15.`);
}
