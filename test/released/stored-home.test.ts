// 0.2.0/stored.json is the home folder that observe-stored.ts left in that release. It must always open.
import { hash } from "node:crypto";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { obey, order } from "../support/chat.ts";
import { sandbox } from "../support/fixtures.ts";
import { startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";
import stored from "./0.2.0/stored.json" with { type: "json" };

/** Resumes the stored session at the time that it ended, before anything has expired. */
async function resume() {
  const box = await sandbox({ script: obey });
  const placed = (text: string) => text.replaceAll("$ROOT", box.root);
  for (const [path, text] of Object.entries(stored.files)) write(join(box.home, path), placed(text));
  const db = new DatabaseSync(join(box.home, ".pi/gemini-acp/state.db"));
  // A cooldown's name covers the endpoint, whose port is new in each run. Spelled out as 0.2.0 computed it.
  const unset = { GEMINI_CLI_CUSTOM_HEADERS: "", GEMINI_API_KEY_AUTH_MECHANISM: "", GOOGLE_GENAI_API_VERSION: "" };
  const credential = ["api-key", { GEMINI_API_KEY: "scripted-key", GOOGLE_GEMINI_BASE_URL: box.api.url, ...unset }];
  const credentialId = hash("sha256", JSON.stringify(credential)).slice(0, 16);
  db.exec(placed(stored.sql).replace(/(?<=cooldown-)\w+/, credentialId));
  db.close();
  vi.useFakeTimers({ now: stored.at, toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const session = join(box.home, ".pi/agent/sessions/session.jsonl");
  return { api: box.api, pi: startPi(box, { model: null, args: ["--session", session] }) };
}

test("the session goes on with its history, its review and its report, under the saved policy", async () => {
  const { pi, api } = await resume();
  expect(await pi.ask("Go on")).toMatchObject({ provider: "gemini-acp", text: "Scripted answer." });
  const { history, tools } = api.chats.at(-1);
  expect(history).toMatch(/tide tables.*A scripted fact.*It divides.*The moon pulls.*Go on/s);
  expect(history.match(/The moon pulls/g)).toHaveLength(1);
  expect([tools.includes("bash"), tools.includes("write")]).toEqual([true, false]);
  expect(pi.notices()).toEqual([]);
});

test("results are listed, found and opened, and the Deep Research job is known", async () => {
  const { pi } = await resume();
  expect(await pi.command("/gemini-results list")).toMatch(/Why tides\?.*review working.*tide tables/s);
  const opened = [];
  for (const [id] of Object.keys(stored.files)
    .join()
    .matchAll(/(?<=results\/)[\w-]+/g)) {
    opened.push(await pi.command(`/gemini-results read ${id}`));
  }
  for (const words of ["https://facts.example/scripted", "It divides.", "https://moon.example/"]) {
    expect(opened.join()).toContain(words);
  }
  expect((await pi.ask(order("gemini_results", { action: "recall", query: "moon" }))).text).toContain("Why tides?");
  expect(await pi.command("/gemini-deep-research")).toContain("Why tides?");
});

test("the spending, its limit and the used-up quota still count", async () => {
  const { pi, api } = await resume();
  const figuresIn = (report: string) => report.match(/\$[\d.]+|[\d,]+ (tokens|search)/g);
  expect(figuresIn(await pi.command("/gemini-config spend"))).toEqual(expect.arrayContaining(figuresIn(stored.spend)));
  expect((await pi.ask(order("gemini_ask", { prompt: "Again", model: "pro" }))).text).toContain("quota");
  expect(api.requests.filter(({ model }) => model.includes("pro"))).toEqual([]);
});
