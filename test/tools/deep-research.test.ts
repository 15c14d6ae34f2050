import { expect, test } from "vitest";
import { finishedTask } from "../support/interactions-api.ts";
import { type Pi, startPi } from "../support/pi.ts";
import { OTHER_MODEL, openTools } from "./support.ts";

const isReport = ({ type, message }) => type === "message_end" && message.customType === "gemini-deep-research";
const progressOf = (pi: Pi) => pi.events.findLast(({ statusKey }) => statusKey === "gemini-deep-research")?.statusText;

test("a job outlives a killed Pi, and its report joins the conversation once", async () => {
  const { pi, box, api, use } = await openTools({ ownProcess: true });
  const { tasks } = api.interactions;
  pi.onDialog = () => ({ confirmed: true });
  expect((await use("gemini_deep_research", { query: "Why tides?" })).text).toContain("is running");
  await expect.poll(() => progressOf(pi)).toMatch(/^Deep Research: \d+ s/);
  process.kill(pi.pid, "SIGKILL");
  await pi.exited;

  const resume = () => startPi(box, { model: OTHER_MODEL, args: ["-c"] });
  const resumed = resume();
  const delivered = resumed.next(isReport);
  await resumed.next(({ statusKey }) => statusKey === "gemini-deep-research");
  Object.assign(tasks[0], finishedTask([["The moon pulls.", "https://a.example/"]]));
  expect((await delivered).message.content).toMatch(/^Deep Research: Why tides\?\n\nThe moon pulls\.\[1\]/);
  await expect.poll(() => progressOf(resumed)).toBeUndefined();
  expect(resumed.events.some(({ type }) => type === "agent_start")).toBe(false);
  await resumed.quit();

  const again = resume();
  again.onDialog = () => ({ confirmed: true });
  expect(await again.command("/gemini-deep-research Why waves?")).toContain("will join this conversation");
  expect(await again.command("/gemini-deep-research cancel")).toContain('as "cancelled"');
  await again.ask("What did it find?");
  expect(api.chats.at(-1).history.match(/The moon pulls/g)).toHaveLength(1);
  expect(tasks.map(({ status }) => status)).toEqual(["completed", "cancelled"]);
  await again.quit();
});
