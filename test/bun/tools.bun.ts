// The tools in Pi's standalone binary.

import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { searching } from "../routes/rig.ts";
import { obey, order } from "../support/chat.ts";
import { AGY_ON_KEY, installFake } from "../support/fake-agent.ts";
import { sandbox } from "../support/fixtures.ts";
import type { Script } from "../support/gemini-api.ts";
import { inflatingPdf, pdfOf } from "../support/pdf.ts";
import { runPi, startPi } from "../support/pi.ts";
import { startProxy } from "../support/proxy.ts";
import { PACKAGE } from "../support/sandbox.ts";
import { LOOPBACK_ALLOWED, serve } from "../toolbox/tools/support.ts";
import { OTHER_MODEL } from "../tools/support.ts";
import { standalone } from "./support.ts";

/** Pi's model makes the call that it is told to, and a worker's model searches. */
const script: Script = (request) => (request.tools.join().includes("gemini_") ? obey(request) : searching(request));

test.for(["api", "acp", "agy", "cli"])("pi -p searches by %s and exits by itself", async (route) => {
  const box = await sandbox({ script, settings: { ...AGY_ON_KEY, routes: [route] } });
  if (route === "agy") installFake(box, { flavour: "agy" });
  const prompt = order("gemini_search", { query: "tides" });
  const { exitCode, stdout, stderr } = await runPi(box, prompt, standalone({ model: OTHER_MODEL }));
  expect([exitCode, stdout, stderr]).toEqual([0, expect.stringContaining(`route: ${route}`), ""]);
  await expect.poll(() => box.processes()).toEqual([]);
});

test("pi -p reads a page and checks a quotation in a converter process, and exits by itself", async () => {
  const box = await sandbox({ script, settings: LOOPBACK_ALLOWED });
  const site = await serve((_, response) =>
    response.setHeader("content-type", "text/html").end("<p>Tides turn twice."),
  );
  const prompt = order("gemini_research", { query: "tides", sources: [{ url: site.url }], hydrateSources: true });
  const { exitCode, stdout, stderr } = await runPi(box, prompt, standalone({ model: OTHER_MODEL }));
  expect([exitCode, stdout, stderr]).toEqual([0, expect.stringContaining("[1] found: Tides turn twice."), ""]);
});

test("pi -p reads a PDF through a proxy", async () => {
  const box = await sandbox({ script, settings: LOOPBACK_ALLOWED });
  const site = await serve((_, response) => response.end(pdfOf("Tides turn twice.")));
  const proxy = await startProxy(site.port);
  const env = { HTTP_PROXY: proxy.url, NO_PROXY: new URL(box.api.url).host };
  const { stdout } = await runPi(
    box,
    order("gemini_read", { urls: [site.url] }),
    standalone({ model: OTHER_MODEL, env }),
  );
  expect(stdout).toContain("Tides turn twice.");
  expect(proxy.tunnels).toMatchObject([{ to: `127.0.0.1:${site.port}` }]);
});

test("a PDF that needs too much memory fails alone, and pi -p leaves no converter behind", async () => {
  const box = await sandbox({ script, settings: LOOPBACK_ALLOWED });
  const site = await serve(({ url }, response) => response.end(url === "/bad" ? inflatingPdf() : pdfOf("Tides turn.")));
  const prompt = order("gemini_read", { urls: [`${site.url}/bad`, `${site.url}/good`] });
  const { exitCode, stdout } = await runPi(box, prompt, standalone({ model: OTHER_MODEL }));
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/Tides turn\..*more than 512 MB/s)]);
  await expect.poll(() => box.processes()).toEqual([]);
});

const SAMPLES = join(PACKAGE, "../shared/samples/files");

test("real PDFs are read in under 400 MB a process", async ({ skip }) => {
  skip(!existsSync(SAMPLES), "../shared is absent");
  const box = await sandbox({ script, settings: LOOPBACK_ALLOWED });
  const site = await serve(({ url }, response) => response.end(readFileSync(join(SAMPLES, url))));
  const pi = startPi(box, standalone({ model: OTHER_MODEL }));
  for (const name of readdirSync(SAMPLES).filter((name) => name.endsWith(".pdf"))) {
    await pi.ask(order("gemini_read", { urls: [`${site.url}/${name}`] }));
    expect(JSON.stringify(box.api.requests.at(-1).body.contents.at(-1)), name).toMatch(/Read: [\d,]+ characters/);
  }
  const statuses = box.processes().map(({ pid }) => readFileSync(`/proc/${pid}/status`, "utf8"));
  const peaks = statuses.map((status) => Number(/VmHWM:\s+(\d+)/.exec(status)[1]) / 1024);
  expect(box.processes(/converter/)).not.toEqual([]);
  expect(Math.max(...peaks)).toBeLessThan(400);
});

test("pi -p converts a Word file, decodes a CSV, uploads a video, and exits by itself", async () => {
  const settings = { routes: ["api"], providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } } };
  const document = readFileSync(join(PACKAGE, "test/toolbox/media/samples/contract.docx"));
  const files = {
    "a.docx": document,
    "b.mp4": Buffer.alloc(21 * 1024 * 1024, "\0abcdef"),
    "c.csv": Buffer.from("item,price\r\nTea,\xa35\r\n", "latin1"),
  };
  const box = await sandbox({ script, settings, files });
  const prompt = order("gemini_analyze", { paths: Object.keys(files) });
  const { exitCode, stdout, stderr } = await runPi(box, prompt, standalone({ model: OTHER_MODEL }));
  expect([exitCode, stdout, stderr]).toEqual([0, expect.stringContaining("route: api"), ""]);
  expect(box.api.requests.some(({ prompt }) => prompt.includes("Liegegebühr"))).toBe(true);
  expect(box.api.requests.some(({ prompt }) => prompt.includes("Tea,£5"))).toBe(true);
  expect(box.api.files.uploads).toMatchObject([{ sha256: hash("sha256", files["b.mp4"]) }]);
});
