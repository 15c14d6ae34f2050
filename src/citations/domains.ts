import { ArgumentError, atMost } from "../core/arguments.ts";
import { isGoogleRedirect, webUrl } from "../web/links.ts";

export interface DomainFilter {
  only: string[];
  except: string[];
}

/** Reads a list such as `["nodejs.org", "-medium.com"]`. */
export function domainFilter(domains: string[] = []): DomainFilter {
  const filter: DomainFilter = { only: [], except: [] };
  for (const written of atMost("domains", domains, 20, "nodejs.org")) {
    const [, minus, name] = /^(-?)(?:https?:\/\/|site:)?(?:\*?\.|www\.)?([^\s/:@]+)\/?$/i.exec(written.trim()) ?? [];
    const host = name && webUrl(`https://${name}`)?.hostname;
    if (!host || !/^[\w.-]+$/.test(host)) {
      const rule = `must hold host names without paths, not ${JSON.stringify(written)}`;
      throw new ArgumentError("domains", rule, { domains: ["nodejs.org", "-medium.com"] });
    }
    filter[minus ? "except" : "only"].push(host);
  }
  return filter;
}

/** The filter in Google's query syntax. */
export const siteOperators = ({ only, except }: DomainFilter): string =>
  [only.map((host) => `site:${host}`).join(" OR "), ...except.map((host) => `-site:${host}`)].join(" ").trim();

export function passesFilter({ only, except }: DomainFilter, { url, title }: { url: string; title?: string }): boolean {
  // The title of one of Google's redirect links is the host that it leads to.
  const host = (isGoogleRedirect(url) ? title?.toLowerCase() : webUrl(url)?.hostname) ?? "";
  const isWithin = (domain: string): boolean => host === domain || host.endsWith(`.${domain}`);
  return (only.length === 0 || only.some(isWithin)) && !except.some(isWithin);
}
