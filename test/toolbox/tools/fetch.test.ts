import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { download } from "../../../src/web/fetch.ts";
import { guardAddress } from "../../../src/web/guard.ts";
import { readPage } from "../../../src/web/page.ts";
import { LOOPBACK_ALLOWED, LOOPBACK_NETWORK, openToolFixture, serve } from "./support.ts";

const guard = (address: string, fetchAllowRanges: string[]) =>
  guardAddress({ network: LOOPBACK_NETWORK, settings: { fetchAllowRanges } }, address);

// `guardAddress` only does arithmetic: nothing connects to these.
test.each([
  ...["127.0.0.2", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"],
  ...["::1", "::", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "::a00:1", "64:ff9b::a00:1", "2002:a00:1::"],
])("%s is not public", (address) => {
  expect(() => guard(address, [])).toThrow("not a public address");
});

test("a proxy's range is refused with the name of the setting that allows it", () => {
  expect(() => guard("198.18.0.7", [])).toThrow("fetch.allowRanges");
  expect(() => guard("198.18.0.7", ["fd00::/8", "198.18.0.0/15"])).not.toThrow();
  expect(() => guard("198.18.0.7", ["198.18.0.7"])).not.toThrow();
  expect(() => guard("198.18.0.7", ["proxy"])).toThrow('cannot hold "proxy"');
  for (const address of ["93.184.216.34", "2606:2800:220:1::1"]) expect(() => guard(address, [])).not.toThrow();
});

test("loopback is never reached, however it is spelled", async () => {
  const [fixture, site] = [await openToolFixture(), await serve((_, response) => response.end("private"))];
  for (const host of ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "innocent.example"]) {
    await expect(download(fixture.call(), `http://${host}:${site.port}/`)).rejects.toThrow("127.0.0.1 is not a public");
  }
  await expect(download(fixture.call(), `file://${fixture.box.project}`)).rejects.toThrow("Only http and https");
  expect(site.paths).toEqual([]);
});

test("each redirect is checked again, and there may be five", async () => {
  const fixture = await openToolFixture({ settings: LOOPBACK_ALLOWED });
  const site = await serve(({ url = "" }, response) => {
    const hops = Number(url.slice(1));
    if (hops === 0) return response.end("arrived");
    const elsewhere = { "/name": `http://second.example:${site.port}/0`, "/scheme": "file:///nothing" }[url];
    response.writeHead(302, { location: elsewhere ?? `/${hops - 1}` }).end();
  });
  expect((await download(fixture.call(), `http://pages.example:${site.port}/5`)).chunks.join("")).toBe("arrived");
  await expect(download(fixture.call(), `${site.url}/6`)).rejects.toThrow("more than 5 times");
  await expect(download(fixture.call(), `${site.url}/scheme`)).rejects.toThrow("Only http and https");

  // The first hop is allowed. The range is withdrawn while the second is looked up.
  const call = fixture.call();
  call.network.resolve = async () => {
    call.settings = { ...call.settings, fetchAllowRanges: [] };
    return [{ address: "127.0.0.1", family: 4 }];
  };
  await expect(download(call, `${site.url}/name`)).rejects.toThrow("not a public address");
  expect(site.paths.at(-1)).toBe("/name");
});

test("size is limited after decompression, and time over the whole body", async () => {
  const fixture = await openToolFixture({ settings: LOOPBACK_ALLOWED });
  const limit = 4 * 1024 * 1024;
  const site = await serve(({ url }, response) => {
    const encoded = (encoding: string, body) => response.writeHead(200, { "content-encoding": encoding }).end(body);
    if (url === "/full") encoded("gzip", gzipSync(Buffer.alloc(limit)));
    else if (url === "/over") encoded("gzip", gzipSync(Buffer.alloc(limit + 1)));
    else if (url === "/pdf") encoded("gzip", gzipSync("%PDF-".padEnd(limit + 1)));
    else if (url === "/brotli") encoded("br", brotliCompressSync("small"));
    else if (url === "/gone") response.writeHead(404).end();
    else if (url === "/cut") response.write("half", () => response.destroy());
    else response.write("never ends");
  });
  const get = async (path: string, deadlineMs?: number) =>
    Buffer.concat((await download(fixture.call(), site.url + path, deadlineMs)).chunks);
  expect((await get("/full")).length).toBe(limit);
  expect((await get("/brotli")).toString()).toBe("small");
  expect((await get("/pdf")).length).toBe(limit + 1);
  await expect(get("/over")).rejects.toThrow("larger than 4 MiB");
  await expect(get("/gone")).rejects.toThrow("HTTP 404");
  await expect(get("/cut")).rejects.toThrow();
  await expect(get("/drip", 200)).rejects.toThrow("did not arrive within 0.2 s");
});

test("untidy headers do not lose a page, and a host that is down gets a reason", async () => {
  const fixture = await openToolFixture({ settings: LOOPBACK_ALLOWED });
  const site = await serve(({ url }, response) => {
    if (url === "/") response.writeHead(302, { location: Buffer.from("/café").toString("latin1") }).end();
    else response.writeHead(200, { "content-type": "text/html, text/html", link: "x".repeat(40_000) }).end("<p>Menu");
  });
  expect(await readPage(fixture.call(), site.url)).toMatchObject({ url: `${site.url}/caf%C3%A9`, markdown: "Menu" });

  const call = fixture.call();
  call.network.resolve = () => Promise.reject(new AggregateError([new Error("ECONNREFUSED")]));
  await expect(readPage(call, `http://down.example:${site.port}/`)).rejects.toThrow("ECONNREFUSED");
});

test("a link to a file on GitHub is fetched as the file itself", async () => {
  const resolve = (hostname: string) => Promise.reject(new Error(`Looked up ${hostname}`));
  const fixture = await openToolFixture({ network: { resolve } });
  await expect(download(fixture.call(), "https://github.com/o/r/blob/main/a.ts")).rejects.toThrow(
    "raw.githubusercontent",
  );
});

test("a meta refresh is a redirect, with the same guard and the same limit", async () => {
  const fixture = await openToolFixture({ settings: LOOPBACK_ALLOWED });
  const site = await serve(({ url = "" }, response) => {
    const hops = Number(url.slice(1));
    if (hops % 2 === 1) return response.writeHead(302, { location: `/${hops - 1}` }).end();
    const target = url === "/name" ? `http://second.example:${site.port}/0` : hops - 1;
    response.end(hops === 0 ? '<p>Top<p id="end">End' : `<meta http-equiv="refresh" content="0; url=${target}">`);
  });
  expect(await readPage(fixture.call(), `${site.url}/5#end`)).toMatchObject({
    url: `${site.url}/0#end`,
    sectionStart: 5,
  });
  await expect(readPage(fixture.call(), `${site.url}/6`)).rejects.toThrow("more than 5 times");

  const call = fixture.call();
  call.network.resolve = async () => {
    call.settings.fetchAllowRanges.length = 0;
    return [{ address: "127.0.0.1", family: 4 }];
  };
  await expect(readPage(call, `${site.url}/name`)).rejects.toThrow("not a public address");
  expect(site.paths.at(-1)).toBe("/name");
});

test("a site's own Markdown is asked for first", async () => {
  const fixture = await openToolFixture({ settings: LOOPBACK_ALLOWED });
  const site = await serve(({ headers }, response) => {
    if (headers.accept.startsWith("text/markdown")) response.setHeader("content-type", "text/markdown").end("# Own");
    else response.end("<p>Converted");
  });
  expect(await readPage(fixture.call(), site.url)).toMatchObject({ title: "Own", markdown: "# Own" });
  expect(await readPage(fixture.call(), `${site.url}/#part`)).toMatchObject({ markdown: "Converted" });
});

test("a short Retry-After is waited out once, and an API's error is shown", async () => {
  const fixture = await openToolFixture({ settings: LOOPBACK_ALLOWED });
  const site = await serve(({ url }, response) => {
    if (url === "/soon" && site.paths.length > 1) return response.end("Here");
    const headers = {
      "retry-after": { "/soon": new Date().toUTCString(), "/later": "3600" }[url] ?? "0",
      "content-type": "application/problem+json",
    };
    response.writeHead(429, headers).end('{"detail":\n"Slow\x1b[31m down"}');
  });
  expect((await readPage(fixture.call(), `${site.url}/soon`)).markdown).toBe("Here");
  for (const path of ["/later", "/never"]) {
    await expect(readPage(fixture.call(), site.url + path)).rejects.toThrow(
      'HTTP 429. It said: {"detail": "Slow down"}',
    );
  }
  expect(site.paths).toEqual(["/soon", "/soon", "/later", "/never", "/never"]);
});
