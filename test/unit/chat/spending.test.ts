import { expect, test } from "vitest";
import { billedSince } from "../../../src/accounts/ledger.ts";
import { classifyApiError } from "../../../src/backends/api/errors.ts";
import { elapse, MemoryChat } from "../../support/memory-agent.ts";

// The agent's tokens cost $1 a million.
const spentBy = ({ runtime }: MemoryChat) => billedSince(runtime.store, 0);

test("a long prompt is stopped once its next model call would pass the limit", async () => {
  const chat = new MemoryChat({ settings: { dailyLimit: 1 } });
  await chat.send("Work all night");
  let calls = 0;
  while (!chat.reply.ending && calls < 10) {
    chat.session.emit({ type: "context", tokens: 300_000 });
    chat.session.report(`step ${++calls}`, "done");
    await elapse();
  }
  expect([calls, chat.session.cancels, chat.reply.failure.code]).toEqual([3, 1, "spend-limit"]);
  // The agent may have begun a fourth.
  expect(spentBy(chat)).toBeCloseTo(1.202);
});

test("a tool's result is not handed over if the call that reads it would pass the limit", async () => {
  const chat = new MemoryChat({ settings: { dailyLimit: 0.1 } });
  await chat.send("Read it");
  chat.session.emit({ type: "context", tokens: 95_000 });
  chat.session.callPi("cat big");
  await elapse();
  await chat.returnResult("much");
  expect(chat.reply.failure.code).toBe("spend-limit");
  expect(chat.agent.sessions.flatMap(({ prompts }) => prompts)).toHaveLength(1);
  expect(spentBy(chat)).toBeCloseTo(0.095);
});

test("a prompt is in the ledger before it is answered, stays after Esc, and is refunded if Google refuses it", async () => {
  const chat = new MemoryChat();
  await chat.send("Hello");
  const estimate = spentBy(chat);
  expect(estimate).toBeGreaterThan(0);
  await chat.pressEscape();
  await chat.send("Again");
  await chat.session.fail({ kind: "auth", message: "No.", status: 401 });
  expect(spentBy(chat)).toBe(estimate);
});

test("a reply that the agent lost and asked for again is counted twice", async () => {
  const chat = new MemoryChat();
  await chat.send("Hello");
  const estimate = spentBy(chat);
  chat.session.emit({ type: "retract" });
  chat.session.emit({ type: "context", tokens: 10_000 });
  chat.session.answer("Hi.");
  expect(spentBy(chat)).toBeCloseTo(estimate + 0.01, 6);
});

test.for([
  ["terminated", true],
  ["Internal error.", false],
] as const)("a 500 that says %s is counted: %s", async ([raw, isCounted]) => {
  const chat = new MemoryChat({ settings: { failoverRetries: 0 } });
  await chat.send("Hello");
  await chat.session.fail(classifyApiError(500, raw));
  expect(spentBy(chat) > 0).toBe(isCounted);
});

test("the calls that an agent makes between turns are counted, and stop its tasks at the limit", async () => {
  const chat = new MemoryChat({ settings: { dailyLimit: 1 } });
  await chat.send("Build it in the background");
  chat.session.emit({ type: "context", tokens: 100_000 });
  chat.session.answer("Started.");
  await elapse();
  chat.session.report("watch", "running");
  // The same size again is no new call.
  for (const tokens of [100_000, 300_000]) chat.session.emit({ type: "context", tokens });
  expect([spentBy(chat), chat.session.cancels]).toEqual([expect.closeTo(0.4), 0]);
  chat.session.emit({ type: "context", tokens: 400_000 });
  expect([spentBy(chat), chat.session.cancels]).toEqual([expect.closeTo(0.8), 1]);
});
