import { once } from "node:events";
import { createServer } from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { download } from "../../../src/web/fetch.ts";
import { SYSTEM_NETWORK } from "../../../src/web/network.ts";
import { startProxy } from "../../support/proxy.ts";
import { LOOPBACK_ALLOWED, openToolFixture, serve } from "./support.ts";

const unknownName = () => Promise.reject(new Error("ENOTFOUND"));

async function behindProxy(fetch: object, network = {}) {
  const site = await serve(({ headers }, response) => response.end(`Hello from ${headers.host}`));
  const proxy = await startProxy(site.port);
  const proxyFor = () => proxy.url.replace("//", "//ada:secret@");
  const fixture = await openToolFixture({ settings: { fetch }, network: { proxyFor, ...network } });
  const get = async (scheme = "http") =>
    (await download(fixture.call(), `${scheme}://site.example:${site.port}/`)).chunks.join("");
  return { site, proxy, get };
}

test("the tunnel leads to the address that was checked, and the site still sees its name", async () => {
  const { site, proxy, get } = await behindProxy(LOOPBACK_ALLOWED.fetch);
  expect(await get()).toBe(`Hello from site.example:${site.port}`);
  expect(proxy.tunnels).toEqual([{ to: `127.0.0.1:${site.port}`, authorization: `Basic ${btoa("ada:secret")}` }]);
});

test("through a tunnel, TLS asks for the site's name", async () => {
  const { proxy, get } = await behindProxy(LOOPBACK_ALLOWED.fetch);
  const names = [];
  const secure = createServer({ SNICallback: (name, done) => done(new Error(`No certificate ${names.push(name)}`)) });
  await once(secure.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void secure.close());
  proxy.port = secure.address().port;
  await expect(get("https")).rejects.toThrow();
  expect(names).toEqual(["site.example"]);
});

test.for([false, true])("with trustProxy %s, a private address never reaches the proxy", async (trustProxy) => {
  const { proxy, get } = await behindProxy({ trustProxy });
  await expect(get()).rejects.toThrow("not a public address");
  expect(proxy.tunnels).toEqual([]);
});

test("a name that cannot be checked goes to the proxy only if that is trusted", async () => {
  await expect((await behindProxy({}, { resolve: unknownName })).get()).rejects.toThrow(
    "turn on the setting fetch.trustProxy",
  );
  const { site, proxy, get } = await behindProxy({ trustProxy: true }, { resolve: unknownName });
  expect(await get()).toContain("Hello");
  expect(proxy.tunnels).toMatchObject([{ to: `site.example:${site.port}` }]);
});

test("a proxy's refusal is not taken for the site's", async () => {
  const { proxy, get } = await behindProxy(LOOPBACK_ALLOWED.fetch);
  proxy.port = undefined;
  await expect(get()).rejects.toThrow(/^The proxy answered HTTP 403 when asked for site\.example/);
});

test("HTTPS_PROXY and NO_PROXY choose the proxy", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["https_proxy", "no_proxy"]) vi.stubEnv(name, undefined);
  vi.stubEnv("HTTPS_PROXY", "http://proxy.example:3128");
  vi.stubEnv("NO_PROXY", "localhost,.corp.example");
  const proxies = ["https://a.example", "https://wiki.corp.example"].map((url) =>
    SYSTEM_NETWORK.proxyFor(new URL(url)),
  );
  expect(proxies).toEqual(["http://proxy.example:3128", undefined]);
});
