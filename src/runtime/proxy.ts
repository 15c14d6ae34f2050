import { EnvHttpProxyAgent, install, setGlobalDispatcher } from "undici";
import type { Env } from "../core/settings.ts";

/** Makes `fetch` honour the proxy variables, which Node's own ignores. Pi does the same for itself. */
export function sendThroughProxy(env: Env): void {
  const proxies = { httpProxy: proxyIn(env, "HTTP_PROXY"), httpsProxy: proxyIn(env, "HTTPS_PROXY") };
  const noProxy = env.no_proxy ?? env.NO_PROXY;
  setGlobalDispatcher(new EnvHttpProxyAgent({ ...proxies, noProxy, proxyTunnel: true, allowH2: false }));
  // Node's `fetch` is another version of undici, and with our dispatcher may leave a reply compressed.
  install();
}

function proxyIn(env: Env, name: string): string {
  const written = (env[name.toLowerCase()] || env[name] || "").trim();
  const address = written === "" || written.includes("://") ? written : `http://${written}`;
  // The address is not quoted, since it may hold a password.
  if (address && !URL.canParse(address)) throw new Error(`${name} must be an address, such as http://proxy:8080.`);
  return address;
}
