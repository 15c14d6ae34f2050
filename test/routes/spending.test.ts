import { expect, test } from "vitest";
import { totalSpend } from "../../src/accounts/ledger.ts";
import { runShell } from "../support/executable.ts";
import { runtimeOn, SLOW, sandbox } from "../support/fixtures.ts";
import { refuse, say, unfinished } from "../support/gemini-api.ts";
import { openRoutes, rejection } from "./rig.ts";

test(
  "a tool's request through Gemini CLI is counted each time that the CLI sends it, and is not held for a quota that it exceeds",
  SLOW,
  async () => {
    const { answer, api, box } = await openRoutes({ settings: { routes: ["acp"] } });
    const usage = { promptTokenCount: 100, candidatesTokenCount: 0, totalTokenCount: 100 };
    api.script = () => (api.chats.length === 1 ? unfinished("cut", "Half") : { ...say("Whole."), usage });
    expect((await answer("hello")).text).toBe("Whole.");
    const spent = () => totalSpend(runtimeOn(box).store, {}).reduce((sum, { tokens }) => sum + tokens, 0);
    expect(spent()).toBe(2002 + 100);

    api.script = () =>
      refuse(429, "Over.\n* Quota exceeded for metric: input_token_count, limit: 5000\nPlease retry in 48s.");
    expect((await rejection(answer("word ".repeat(8000)))).message).toContain("may send 5,000 in a minute");
    expect([api.chats.length, spent()]).toEqual([3, 2102]);
  },
);

test.for(["SIGINT", "SIGKILL"] as const)("a request on acp that %s ends stays in the ledger", SLOW, async (signal) => {
  const box = await sandbox({ settings: { routes: ["acp"] } });
  const command = runShell(box, ["ask", "Why?"]);
  box.api.script = () => {
    command.kill(signal);
    return unfinished("hang");
  };
  await command;
  expect(box.api.chats).toHaveLength(1);
  expect(totalSpend(runtimeOn(box).store, {})).toMatchObject([{ route: "acp", dollars: expect.any(Number) }]);
});
