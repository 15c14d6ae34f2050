// version-1/ holds what a run wrote in the first version of each format. It never changes, and must always open.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { obey, order } from "../support/chat.ts";
import { sandbox } from "../support/fixtures.ts";
import { startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";
import { withPisTools } from "./sessions.ts";

const STORED = join(import.meta.dirname, "version-1");
const stored = (name: string) => readFileSync(join(STORED, name), "utf8");

test("settings, the store, results and a session in version 1 open whole", async () => {
  const box = await sandbox({ script: obey });
  const root = join(box.home, ".pi/gemini-acp");
  cpSync(STORED, root, { recursive: true });
  const db = new DatabaseSync(join(root, "state.db"));
  const now = Date.now();
  db.exec(`${stored("state.sql")}
    UPDATE spend SET at = ${now};
    UPDATE results SET saved_at = ${now};
    UPDATE facts SET value = json_replace(value, '$.until', ${now + 3_600_000});`);
  db.close();

  const tools = startPi(box, { model: "google/gemini-3.8-flash" });
  expect((await tools.ask(order("gemini_search", { query: "tide tables" }))).text).toMatch(/scripted fact.*from cache/);
  expect((await tools.ask(order("gemini_results", { action: "recall", query: "tide" }))).text).toContain("20a17f55");
  // Its cooldown names no credential, and is dropped on purpose: see upgrades.ts.
  expect((await tools.ask(order("gemini_ask", { task: "prompt", prompt: "hi" }))).text).toContain("Scripted answer");
  expect(await tools.command("/gemini-config spend")).toContain(
    "gemini-acp · default · gemini-3.8-flash: 21,000 tokens",
  );

  await tools.quit();
  const session = write(
    join(box.root, "session.jsonl"),
    withPisTools(stored("session.jsonl")).replace("PROJECT", box.project),
  );
  const chat = startPi(box, { model: null, args: ["--session", session] });
  expect(await chat.ask("go on")).toMatchObject({ provider: "gemini-acp", stopReason: "stop" });
  const { prompt, tools: offered } = box.api.chats.at(-1);
  expect(prompt).toMatch(/<result tool="run_shell_command" outcome="ran[^<]*STORED-42/);
  expect(offered.filter((name) => ["run_shell_command", "web_fetch"].includes(name))).toEqual(["run_shell_command"]);
  expect(tools.notices().filter((notice) => /settings|state\.db/.test(notice))).toEqual([]);
});
