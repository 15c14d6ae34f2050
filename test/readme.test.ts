// The README opens with three jobs. Each is typed into the real TUI, and what it shows must be on the screen.
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sandbox } from "./support/fixtures.ts";
import { OPTIONS, plantBug } from "./support/readme-jobs.ts";
import { PACKAGE } from "./support/sandbox.ts";
import { startTui } from "./support/tui.ts";

const jobs = [...readFileSync(join(PACKAGE, "README.md"), "utf8").matchAll(/```text\n> (.*?)\n(.*?)\n```/gs)].map(
  ([, typed, output]) => ({ typed, shown: output.split("\n").map((line) => line.replace(/…$/, "").trim()) }),
);

test("the README's jobs show what it says they show", async () => {
  const box = await sandbox(OPTIONS);
  plantBug(box);

  const [search, review, chat] = jobs;
  const sessions = { "google/gemini-3.8-flash": [search, review], "gemini-acp/gemini-3.8-flash": [chat] };
  for (const [model, jobsOnModel] of Object.entries(sessions)) {
    // Each terminal has a tmux server of its own.
    const root = mkdtempSync(join(box.root, "terminal-"));
    const tui = await startTui({ ...box, root }, { model, columns: 140, rows: 80 });
    onTestFinished(tui.close);
    for (const { typed, shown } of jobsOnModel) {
      await tui.type(typed);
      const screen = await tui.see(shown.at(-1));
      // The last digit of a price changes on the date that Google has announced.
      const rounded = (text: string) => text.replace(/(~\$0\.\d{3})\d/g, "$1");
      for (const line of shown) expect(rounded(screen)).toContain(rounded(line));
    }
  }
});
