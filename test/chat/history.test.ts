// Real Pi and real Gemini CLI: whatever happens to Pi's history, the model sees exactly that.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chatSettings, occurrences, WITH_NEIGHBOUR } from "../support/chat.ts";
import { openOnCli, openOnFake, SLOW } from "../support/fixtures.ts";
import { call, say } from "../support/gemini-api.ts";
import { startPi } from "../support/pi.ts";

/** Answers `Q3` with `A3`. */
const numbered = ({ prompt }) =>
  say(
    `A${prompt
      .match(/\bQ(\d+)/g)
      ?.at(-1)
      .slice(1)}`,
  );
const seen = (api) =>
  api.chats
    .at(-1)
    .history.replaceAll("\\n", " ")
    .match(/\b[QA]\d+\b/g)
    .join(" ");

test("a detour, /tree, a fork, /reload, a resume and another folder", SLOW, async () => {
  const { pi, api, box } = await openOnCli({ script: numbered, extensions: WITH_NEIGHBOUR });
  await pi.ask("Q1");
  await pi.ask("Q2");
  expect(api.chats[1].prompt).toBe("Q2");

  await pi.request("set_model", { provider: "google", modelId: "gemini-3.8-flash" });
  await pi.ask("Q3");
  await pi.request("set_model", { provider: "gemini-acp", modelId: "gemini-3.8-flash" });
  await pi.ask("Q4");
  expect(seen(api)).toBe("Q1 A1 Q2 A2 Q3 A3 Q4");
  expect(api.chats.at(-1).prompt).not.toContain("Q2");

  await pi.command("/goto A2");
  await pi.ask("Q5");
  expect(seen(api)).toBe("Q1 A1 Q2 A2 Q5");

  const { messages } = await pi.request("get_fork_messages");
  await pi.request("fork", { entryId: messages.find(({ text }) => text === "Q2").entryId });
  await pi.ask("Q6");
  expect(seen(api)).toBe("Q1 A1 Q6");

  const [before] = box.clis();
  await pi.command("/again");
  await pi.ask("Q7");
  expect(seen(api)).toBe("Q1 A1 Q6 A6 Q7");
  expect(box.clis().map(({ pid }) => pid === before.pid)).toEqual([false]);

  const { sessionFile } = await pi.request("get_state");
  await pi.quit();
  const elsewhere = join(box.root, "elsewhere");
  mkdirSync(elsewhere);
  await startPi(box, { args: ["--fork", sessionFile], cwd: elsewhere }).ask("Q8");
  expect(seen(api)).toBe("Q1 A1 Q6 A6 Q7 A7 Q8");
  expect(api.chats.at(-1).system).toContain(`<cwd>\n${elsewhere}\n`);
});

const isSummary = ({ system }) => system.includes("summarization");

test("/compact uses a separate session, and the chat goes on from the summary", SLOW, async () => {
  const { pi, api } = await openOnCli({ piSettings: { compaction: { keepRecentTokens: 1 } } });
  api.script = (request) => (isSummary(request) ? say("THE-SUMMARY") : numbered(request));
  await pi.ask(`Q1 ${"padding ".repeat(4000)}`);
  const large = await pi.ask("Q2");
  await pi.request("compact");
  expect(api.chats.filter(isSummary).map(({ tools }) => tools.join())).toContain("mcp_pi_nothing");

  const small = await pi.ask("Q3");
  expect(api.chats.at(-1).history).toContain("THE-SUMMARY");
  expect(api.chats.at(-1).history).not.toContain("padding");
  expect(small.usage.totalTokens).toBeLessThan(large.usage.totalTokens - 6000);
});

test("a branch's summary is written in a separate session, and reaches the chat", SLOW, async () => {
  const { pi, api } = await openOnCli({ extensions: WITH_NEIGHBOUR });
  api.script = (request) => (isSummary(request) ? say("THE-SUMMARY") : numbered(request));
  await pi.ask("Q1");
  await pi.ask("Q2");
  await pi.command("/sum-up-to A1");
  expect(api.chats.filter(isSummary)).toMatchObject([{ tools: ["mcp_pi_nothing"], body: { contents: [{}] } }]);
  await pi.ask("Q3");
  expect(seen(api)).toBe("Q1 A1 Q3");
  expect(api.chats.at(-1).history).toContain("THE-SUMMARY");
});

test("compaction in the middle of a tool loop happens once, and the tool runs once", SLOW, async () => {
  const { pi, api, box } = await openOnCli({ piSettings: { compaction: { keepRecentTokens: 1 } } });
  await pi.ask("EARLY-WORDS");
  api.script = (request) => {
    if (isSummary(request)) return say("THE-SUMMARY");
    if (request.history.includes("OUTPUT-42")) return say("Finished.");
    const usage = { promptTokenCount: 1_040_000, candidatesTokenCount: 10 };
    return { ...call("mcp_pi_bash", { command: "echo ran >> log; echo OUTPUT-$((6 * 7))" }), usage };
  };
  const reply = await pi.ask("work");
  expect(reply.text).toBe("Finished.");
  expect(reply.events.filter(({ type }) => type === "compaction_end")).toHaveLength(1);
  expect(box.read("log")).toBe("ran\n");
  expect(occurrences(api.chats.at(-1).history, "OUTPUT-42")).toBe(1);
  expect(api.chats.at(-1).history).not.toContain("EARLY-WORDS");
});

test("the token budget starts new sessions, the history limit applies to them, and the process is recycled", async () => {
  const env = { PI_GEMINI_ACP_MAX_SESSION_INPUT_TOKENS: "10", PI_GEMINI_ACP_MAX_PROMPT_SESSIONS: "2" };
  const turns = [3, 2, 1].map((n) => ({ when: `Q${n}`, steps: [{ say: `A${n}` }, { context: 100 }] }));
  const settings = chatSettings({ maxHistoryMessages: 3 });
  const { pi, fake } = await openOnFake({ flavour: "gemini", turns }, { env, settings });
  await pi.ask("Q1");
  const [first] = fake.running();
  await pi.ask("Q2");
  expect(fake.running()).toEqual([first]);
  await pi.ask("Q3");
  expect(new Set(fake.received("session/prompt").map(({ sessionId }) => sessionId)).size).toBe(3);
  expect(fake.prompts()[2].match(/\b[QA]\d\b/g)).toEqual(["Q2", "A2", "Q3"]);
  expect(pi.notices()).toEqual([expect.stringContaining("without 2 old messages")]);
  expect(fake.running().map(({ pid }) => pid === first.pid)).toEqual([false]);
});
