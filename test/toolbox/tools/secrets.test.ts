import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openToolbox } from "../../support/toolbox.ts";
import { LOOPBACK_ALLOWED, serve } from "./support.ts";

const KEY = "secretkeyofthisuser";

test("a key in the caller's text or on a page is in no stored file, and a page's is in no result", async () => {
  const { runtime, api, use } = await openToolbox({ settings: LOOPBACK_ALLOWED, env: { GEMINI_API_KEY: KEY } });
  // Long enough to be stored compressed.
  const page = `<title>${KEY}</title><p>GEMINI_API_KEY=${KEY}</p>${"<p>Filler.</p>".repeat(15_000)}`;
  const site = await serve((_, response) => response.end(page));
  const read = await use("gemini_read", { urls: [site.url] });
  expect(read.text).toContain("•".repeat(KEY.length));
  const stored = await use("gemini_results", { action: "get", responseId: read.details.responseId, sourceId: "s1" });
  await use("gemini_read", { urls: [site.url], question: "What is here?" });
  expect(JSON.stringify([read, stored, api.requests[0].body])).not.toContain(KEY);

  await use("gemini_ask", { task: "prompt", prompt: `Why is ${KEY} refused?` });
  await use("gemini_search", { query: "key", localDocuments: [{ url: "a.md", text: `The key is ${KEY}.` }] });
  const files = readdirSync(runtime.root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const holding = files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(KEY));
  expect([files.filter(({ parentPath }) => parentPath.endsWith("results")).length, holding]).toEqual([4, []]);
});
