import { once } from "node:events";
import { get as getHttp, type IncomingMessage } from "node:http";
import { get as getHttps, type RequestOptions } from "node:https";
import { isIP } from "node:net";
import { type FetchTarget, hostnameOf } from "./guard.ts";

const MAX_HEADER_BYTES = 256 * 1024;
const OTHER_TYPES = "text/*;q=0.8, */*;q=0.1";

const headersFor = ({ host, hash }: URL): Record<string, string> => ({
  host,
  "user-agent": "pi-gemini",
  // A site's own Markdown is the best text of a page, but only its HTML has the ids that name sections.
  accept: `${hash ? "text/html" : "text/markdown, text/html;q=0.9"}, ${OTHER_TYPES}`,
  "accept-encoding": "gzip, br",
});

/** One GET, up to the end of its headers. With `trustsProxy`, a proxy is given the host's name and not its address. */
export async function request(
  target: FetchTarget,
  trustsProxy: boolean,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const { url, proxy } = target;
  const connection = proxy ? await throughProxy(target, proxy, trustsProxy, signal) : direct(target);
  const options = { headers: headersFor(url), maxHeaderSize: MAX_HEADER_BYTES, signal, ...connection };
  const outgoing = (url.protocol === "https:" ? getHttps : getHttp)(url, options);
  // An error after the headers also ends the response, and is reported from there.
  outgoing.on("error", () => {});
  // The agent passes a proxy's refusal on as if it were the site's answer.
  let proxyStatus = 200;
  outgoing.once("proxyConnect", ({ statusCode }) => {
    proxyStatus = statusCode;
  });
  const [response] = await once(outgoing, "response", { signal });
  if (proxyStatus === 200) return response;
  response.destroy();
  const advice = trustsProxy ? "" : " If it takes names and not addresses, see the fetch.trustProxy setting.";
  throw new Error(`The proxy answered HTTP ${proxyStatus} when asked for ${url.host}.${advice}`);
}

const direct = ({ addresses }: FetchTarget): RequestOptions & { autoSelectFamily: boolean } => ({
  agent: false,
  autoSelectFamily: true,
  lookup: (_hostname, _options, done) => queueMicrotask(() => done(null, addresses)),
});

/** The tunnel leads to the address that was checked. The site's certificate must still be for its name. */
async function throughProxy(
  { url, addresses }: FetchTarget,
  proxy: string,
  trustsProxy: boolean,
  signal: AbortSignal,
): Promise<RequestOptions> {
  // The value is left out of the message, since it can hold a password.
  if (!/^https?:$/.test(URL.parse(proxy)?.protocol ?? "")) {
    throw new Error("The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY must be an http or https address.");
  }
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  const name = hostnameOf(url);
  const checked = addresses.find(({ family }) => family === 4) ?? addresses[0];
  return {
    agent: new HttpsProxyAgent(proxy, { signal }),
    hostname: trustsProxy ? name : checked?.address,
    servername: isIP(name) ? undefined : name,
  };
}
