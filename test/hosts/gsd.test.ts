import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TOOL_NAMES } from "../../src/features/tools.ts";
import { sandbox } from "../support/fixtures.ts";
import { refuse } from "../support/gemini-api.ts";
import { installInGsd, runGsd } from "../support/gsd.ts";
import { pdfOf } from "../support/pdf.ts";
import { PACKAGE, type SandboxOptions } from "../support/sandbox.ts";
import { LOOPBACK_ALLOWED, serve } from "../toolbox/tools/support.ts";

const SOURCE = ["package.json", "extension-manifest.json", "src"];
const COMPETITORS = ["search-the-web", "search_and_read", "google_search"];

/** A clone with no node_modules, since GSD-2 installs none. */
async function installed(options: SandboxOptions = {}, files = [...SOURCE, "dist"]) {
  const box = await sandbox({ settings: { routes: ["api"] }, ...options });
  const clone = join(box.home, "pi-gemini");
  for (const name of files) cpSync(join(PACKAGE, name), join(clone, name), { recursive: true });
  await installInGsd(box, clone);
  return box;
}

test("it starts silently with every tool, throws failures, and its doctor says that there is no chat", async () => {
  const box = await installed({
    files: { "notes.txt": "A note." },
    script: ({ prompt }) => (prompt.includes("refused") ? refuse(400, "Bad request.") : undefined),
  });
  const [notices, offered, found, failed, analyzed, doctor, assigned] = await runGsd(
    box,
    ["notices"],
    ["activeTools"],
    ["tool", "gemini_cli_search", { query: "tides" }],
    ["tool", "gemini_search", { query: "refused" }],
    ["tool", "gemini_analyze", { kind: "file", paths: ["notes.txt"], instructions: "Read it." }],
    ["command", "gemini-config", "status"],
    ["command", "gemini-config", "set routes api"],
  );
  expect([notices, offered]).toEqual([[], expect.arrayContaining([...TOOL_NAMES, ...COMPETITORS])]);
  expect(found).toMatchObject({ isError: false, text: expect.stringContaining("https://facts.example/scripted") });
  expect(found.updates).not.toEqual([]);
  expect(failed).toEqual({ isError: true, text: expect.stringContaining("Bad request") });
  expect(analyzed.text).toContain("Scripted answer.");
  expect(doctor).toMatch(/^info: Ready.*\nChat: not offered in GSD-2\./s);
  expect(assigned).toBe("info: routes is api.");
});

test("the bundle reads a page and a PDF, and checks a quotation in a converter process, with no node_modules", async () => {
  const box = await installed({ settings: LOOPBACK_ALLOWED });
  const { url } = await serve(({ url }, response) =>
    response.end(url === "/paper" ? pdfOf("Winds blow.") : "<html><p>Tides turn."),
  );
  const args = { query: "tides", sources: [{ url }], hydrateSources: true };
  const [checked, paper] = await runGsd(
    box,
    ["tool", "gemini_research", args],
    ["tool", "gemini_read", { urls: [`${url}/paper`] }],
  );
  expect(checked.text).toContain("[1] found: Tides turn.");
  expect(paper.text).toContain("Winds blow.");
});

test("/gcs override hides GSD-2's searches, also when it turns them on again, and gives them back", async () => {
  const box = await installed();
  const payload = { tools: [{ type: "web_search_20250305", name: "web_search" }, { name: "fetch_page" }] };
  const [, on, , , later, request, , off] = await runGsd(
    box,
    ["command", "gcs", "override true"],
    ["activeTools"],
    ["activate", COMPETITORS],
    ["emit", "before_agent_start"],
    ["activeTools"],
    ["emit", "before_provider_request", { payload }],
    ["command", "gcs", "override false"],
    ["activeTools"],
  );
  for (const offered of [on, later]) expect(offered).toEqual(["read", "bash", "fetch_page", ...TOOL_NAMES]);
  expect(request).toEqual({ tools: [{ name: "fetch_page" }] });
  expect(off.toSorted()).toEqual([...on, ...COMPETITORS].toSorted());
});

test("a clone that was never built says in one line how to build it", async () => {
  const box = await installed({}, SOURCE);
  expect(await runGsd(box, ["notices"])).toEqual([
    [expect.stringMatching(/^error: .*pi-gemini\/?, run: npm install --omit=dev && npm run build$/)],
  ]);
});
