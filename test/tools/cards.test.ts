import { expect, onTestFinished, test } from "vitest";
import { sandbox } from "../support/fixtures.ts";
import { grounded, say } from "../support/gemini-api.ts";
import { startTui } from "../support/tui.ts";
import { OTHER_MODEL, obedient } from "./support.ts";

// Regular mode is the one that crashes on a line that is too wide.
test("a card fits 40 columns, shows route, tokens and cost, expands, and draws names and deep nesting as plain text", async () => {
  const claims = grounded([[`${"東京は晴れ😀。".repeat(12)}\x1b[2J`, `https://tenki.example/${"long/".repeat(20)}`]]);
  const script = obedient(({ kind }) => (kind === "search" ? claims : say(">".repeat(1500))));
  const box = await sandbox({ script, settings: { routes: ["api"] }, piSettings: { tuiMode: "regular" } });
  const tui = await startTui(box, { model: OTHER_MODEL, columns: 40, rows: 80 });
  onTestFinished(async () => void (await tui.close()));

  await tui.type(JSON.stringify([["gemini_search", { query: "東京 weather for the whole of next week" }]]));
  const collapsed = await tui.see("Done.");
  expect(collapsed).toMatch(/gemini_search 東京 weather.*…\n api · \d+ tokens · ~\$0\.\d+\n/);
  expect(collapsed).toMatch(/… \d+ more lines, ctrl\+o to expand/);
  expect(collapsed).toContain("Google Search: scripted query");
  expect(collapsed).not.toContain("tenki.example");
  await tui.press("C-o");
  expect(await tui.see("responseId:")).toContain("1. tenki.example");

  const localDocuments = [{ url: "pkg/__init__.py", text: "exports" }];
  await tui.type(JSON.stringify([["gemini_search", { query: "exports", localDocuments }]]));
  expect(await tui.see("provider: local")).toContain("1. pkg/__init__.py");
  await tui.type(JSON.stringify([["gemini_ask", { question: "Nest it" }]]));
  expect(await tui.see(">".repeat(30))).toContain("gemini_ask Nest it");
});
