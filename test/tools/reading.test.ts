// Reading and research through real Pi, with pages from a server on loopback.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { grounded, say } from "../support/gemini-api.ts";
import { pdfOf } from "../support/pdf.ts";
import { PACKAGE } from "../support/sandbox.ts";
import { LOOPBACK_ALLOWED, serve } from "../toolbox/tools/support.ts";
import { openTools } from "./support.ts";

const QUOTATION = "WAL does not work over a network filesystem.";
const PAGE = `<title>Write-ahead logging</title><h1>Write-ahead logging</h1><p>Readers do not block writers. ${QUOTATION}`;

test("every example of reading and research gives the output that the manual shows", async () => {
  const site = await serve(({ url }, response) =>
    response.end(url === "/faq" ? pdfOf("NFS has no shared memory.") : PAGE),
  );
  const { use, toolRequests } = await openTools({
    settings: LOOPBACK_ALLOWED,
    script({ kind, prompt }) {
      if (kind === "search") return grounded([[`"${QUOTATION}"`, `${site.url}/wal`]]);
      const verdict = { claim: 1, verdict: "contradicted", source: 1, quotation: QUOTATION };
      return say(prompt.includes("JSON") ? JSON.stringify([verdict]) : "No [1][2].");
    },
  });
  const manual = readFileSync(join(PACKAGE, "docs/reading.md"), "utf8").replaceAll("https://example.com", site.url);
  const examples = [
    ...manual.matchAll(/```json (gemini_read|gemini_research)\n(.*?)\n```(?:\n\n```text\n(.*?)\n```)?/gs),
  ];
  expect(examples).toHaveLength(5);
  for (const [, tool, args, output = ""] of examples) {
    const { details, text } = await use(tool, JSON.parse(args));
    expect(details, text).toMatchObject({ status: "ok", warnings: [] });
    expect(text).toContain(output);
  }
  expect(toolRequests()[0].prompt).toMatch(/Readers do not block.*NFS has no shared memory/s);
});
