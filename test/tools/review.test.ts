import { expect, onTestFinished, test } from "vitest";
import { SLOW, sandbox } from "../support/fixtures.ts";
import { say } from "../support/gemini-api.ts";
import { repositoryIn } from "../support/repository.ts";
import { write } from "../support/sandbox.ts";
import { startTui } from "../support/tui.ts";
import { OTHER_MODEL, obedient, openTools } from "./support.ts";

const settingsFor = (route: string) => ({
  routes: [route],
  providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } },
});
const finding = {
  severity: "blocker",
  file: "pkg/__init__.py",
  line: 7,
  quote: "1 / 0",
  problem: "It throws.",
  fix: "Don't.",
};
const REVIEW = say(
  JSON.stringify({ findings: [finding], verdicts: [{ id: 1, verdict: "confirmed", reason: "It does." }] }),
);
const files = { "pkg/__init__.py": "@cache\ndef half(): return 1 / 0\n" };

test(
  "a change is reviewed on each route, by the model and at the thinking level that the call names",
  SLOW,
  async () => {
    const { use, box, api } = await openTools({ files });
    repositoryIn(box);
    const piTurn = api.script;
    api.script = (request) => (request.prompt.includes("Review this change") ? REVIEW : piTurn(request));
    for (const route of ["api", "acp", "cli"]) {
      write(box.settingsFile, settingsFor(route));
      const { details } = await use("gemini_ask", { git: "working", model: "pro", thinking: "low", bypassCache: true });
      expect(details).toMatchObject({ route, data: { findings: [{ line: 2, check: "found" }] } });
      const { model, body, prompt } = api.requests.findLast(({ prompt }) => prompt.includes("Review this change"));
      expect([model, body.generationConfig.thinkingConfig.thinkingLevel]).toEqual([
        expect.stringMatching(/pro/),
        "LOW",
      ]);
      expect(prompt).toContain("2|+def half(): return 1 / 0");
    }
  },
);

test("/gemini-review works while the user goes on, can be cancelled, and puts its findings before the model", async () => {
  const released = Promise.withResolvers<void>();
  const script = obedient(() => released.promise.then(() => REVIEW));
  const box = await sandbox({ files, script, settings: settingsFor("api") });
  repositoryIn(box);
  const tui = await startTui(box, { model: OTHER_MODEL, columns: 100, rows: 60 });
  onTestFinished(async () => void (await tui.close()));

  await tui.type("/gemini-review no..where");
  await tui.see("The review failed.");
  await tui.type("/gemini-review");
  await tui.see("Review: Asking Gemini");
  await tui.type("/gemini-review cancel");
  await tui.see("The review was cancelled.");
  await tui.type("/gemini-review mind the zeros");
  await tui.type("Meanwhile");
  await tui.see("Done.");
  released.resolve();
  const screen = await tui.see("responseId:");
  expect(screen).toMatch(
    /Gemini's review of the uncommitted changes · api.*Blockers.*pkg\/__init__\.py:2 It throws\./s,
  );
  expect(box.api.requests.at(-1).prompt).not.toContain("Gemini's review");
  expect(box.api.requests.some(({ prompt }) => prompt.includes("mind the zeros"))).toBe(true);
  await tui.type("Fix it");
  await expect.poll(() => box.api.requests.at(-1).history).toMatch(/It throws\..*Fix it/);
});
