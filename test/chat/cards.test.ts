// Native cards among the text around them, with real Pi: real Gemini CLI, and the fake agy.
import { expect, test } from "vitest";
import { NATIVE, occurrences } from "../support/chat.ts";
import { AGY_MODEL, AGY_ON_KEY, installFake } from "../support/fake-agent.ts";
import { SLOW, sandbox } from "../support/fixtures.ts";
import { callPart, say } from "../support/gemini-api.ts";
import { runPi, startPi } from "../support/pi.ts";
import { startTui } from "../support/tui.ts";

const WORDS = ["THOUGHT", "BEFORE", "echo one", "BETWEEN", "echo two", "AFTER"];
const wordsOn = (screen: string) => screen.match(new RegExp(WORDS.join("|"), "g"));
const shell = (command: string) => callPart("run_shell_command", { command });

function narrate({ history }) {
  if (history.includes("echo two")) return say("AFTER");
  if (history.includes("echo one")) return { chunks: [[{ text: "BETWEEN" }], [shell("echo two")]] };
  return { chunks: [[{ text: "THOUGHT", thought: true }], [{ text: "BEFORE" }], [shell("echo one")]] };
}

test(
  "Gemini CLI's cards are in order with its text, live and after a resume, and other readers get the whole answer",
  SLOW,
  async () => {
    const box = await sandbox({ settings: NATIVE, script: narrate });
    const tui = await startTui(box);
    await tui.type("go");
    await tui.see("AFTER");
    await expect.poll(async () => wordsOn(await tui.screen())).toEqual(WORDS);
    await tui.type("/new");
    await expect.poll(() => tui.screen()).not.toContain("AFTER");
    await tui.type("/resume");
    await tui.see(/› .*go/);
    await tui.press("Enter");
    const screen = await tui.see("AFTER");
    expect(wordsOn(screen)).toEqual(WORDS);
    await tui.close();

    expect((await runPi(box, "go")).stdout).toBe("BEFORE\n\nBETWEEN\n\nAFTER");
    box.api.script = undefined;
    await runPi(box, "and?", { args: ["-c"], model: "google/gemini-3.8-flash" });
    const { body, refusal } = box.api.chats.at(-1);
    expect(refusal).toBeUndefined();
    expect(body.contents[1].parts).toEqual([{ text: "BEFORE\n\nBETWEEN\n\nAFTER" }]);
  },
);

test("agy's cards are in order with its text, while it works and in a session that print mode wrote", async () => {
  const box = await sandbox({ settings: AGY_ON_KEY });
  const run = (CommandLine: string) => ({ tool: { name: "run_command", args: { CommandLine } } });
  const steps = [{ say: "BEFORE" }, run("echo one"), { say: "BETWEEN" }, run("echo two")];
  const turns = [
    { when: "hang", steps: [...steps, { say: "WAITING" }, { context: 9 }, { hold: "until-stopped" }] },
    { when: "", steps: [...steps, { say: "AFTER" }] },
  ];
  installFake(box, { flavour: "agy", turns });
  await runPi(box, "go", { model: AGY_MODEL });
  const tui = await startTui(box, { model: AGY_MODEL, args: ["-c"], columns: 40, rows: 70 });
  expect(wordsOn(await tui.see("AFTER"))).toEqual(WORDS.slice(1));
  await tui.type("hang");
  const both = [...WORDS.slice(1), ...WORDS.slice(1, -1)];
  expect(wordsOn(await tui.see(/AFTER.*echo two/s))).toEqual(both);
  await tui.press("Escape");
  expect(wordsOn(await tui.see("aborted"))).toEqual(both);
});

test("cards count in /compact, and the summary is told of those that it replaces", async () => {
  const box = await sandbox({ settings: AGY_ON_KEY, piSettings: { compaction: { keepRecentTokens: 1000 } } });
  const turn = (name: string) => ({
    when: `^${name}`,
    steps: [
      { tool: { name: "run_command", args: { CommandLine: `make ${name} ${"x".repeat(5000)}` } } },
      { say: "Ok." },
    ],
  });
  const fake = installFake(box, {
    flavour: "agy",
    turns: [turn("old"), turn("new"), { when: "", steps: [{ say: "SUMMARY" }] }],
  });
  const pi = startPi(box, { model: AGY_MODEL });
  await pi.ask("old");
  await pi.ask("new");
  expect((await pi.request("compact")).summary).toContain("SUMMARY");
  await pi.ask("next");
  const prompts = fake.received("session/prompt").map((prompt) => JSON.stringify(prompt));
  expect(prompts[2]).toMatch(/\[User\]: old.*\[Tool result\].*make old.*\[Assistant\]: Ok/);
  expect(["make old", "make new"].map((call) => occurrences(prompts.at(-1), call))).toEqual([0, 1]);
});

test("what a new session was not sent is still said after a resume, and no model is told", async () => {
  const settings = { providers: { ...AGY_ON_KEY.providers, "gemini-acp": { chat: { maxHistoryMessages: 1 } } } };
  const box = await sandbox({ settings });
  const fake = installFake(box, { flavour: "agy" });
  const pi = startPi(box, { model: AGY_MODEL });
  await pi.ask("one");
  await pi.command("/agy reset");
  await pi.ask("two");
  await pi.ask("three");
  await pi.quit();
  expect(JSON.stringify(fake.received("session/prompt"))).not.toContain("The history went");
  const tui = await startTui(box, { model: AGY_MODEL, args: ["-c"] });
  await tui.see(/two\s+The history went to agy without 2 old messages.*three/s);
});
