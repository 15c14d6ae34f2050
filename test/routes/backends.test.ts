import { globSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { FakeConfig } from "../support/fake-agent.ts";
import { SLOW } from "../support/fixtures.ts";
import { callPart, grounded, refuse, say, unfinished } from "../support/gemini-api.ts";
import { write } from "../support/sandbox.ts";
import { answerContract, searchContract } from "./contract.ts";
import { MODEL, openRoutes, openRoutesOnFake, rejection, searchGives, searching } from "./rig.ts";

for (const route of ["api", "acp", "cli"] as const) {
  describe(`the ${route} route`, route === "cli" ? SLOW : {}, () => {
    searchContract(route);
    answerContract(route);
  });
}

describe("the acp worker", () => {
  const settings = { routes: ["acp"] };

  test("runs eight searches in one process, with two small calls each, and cleans up", async () => {
    const { box, api, runner, search } = await openRoutes({ settings });
    const queries = [..."abcdefgh"];
    const answers = await Promise.all(queries.map((query) => search(query)));
    expect(answers.map(({ groundings }) => groundings[0].text)).toEqual(queries.map((query) => `About ${query}.`));
    expect(box.clis()).toHaveLength(1);
    expect(api.requests.map(({ model }) => model)).toEqual(Array(16).fill(MODEL));
    expect(api.requests.reduce((sum, { bytes }) => sum + bytes, 0) / 8).toBeLessThan(4096);

    await runner.close();
    expect(readdirSync(join(box.home, ".pi/gemini-acp/run"))).toEqual([]);
    expect(globSync(join(box.home, ".gemini/tmp/*/chats/*"))).toEqual([]);
    await expect.poll(() => box.processes()).toEqual([]);
  });

  test("is replaced when worn out or killed, and exits when idle", SLOW, async () => {
    const env = { PI_GEMINI_ACP_MAX_PROMPT_SESSIONS: "2", PI_GEMINI_ACP_IDLE_TTL_MS: "5000" };
    const { box, api, search } = await openRoutes({ settings, env });
    await search("one");
    const [first] = box.clis();
    await search("two");
    await expect.poll(() => box.clis().map(({ pid }) => pid === first.pid)).toEqual([false]);

    api.script = () => {
      api.script = searching;
      process.kill(box.clis()[0].pid, "SIGKILL");
      return unfinished("hang");
    };
    expect((await search("three")).groundings).toHaveLength(1);
    await expect.poll(() => box.clis()).toEqual([]);
  });

  test("is ended when a forbidden tool runs all the same, and the task moves on (synthetic)", async () => {
    const steps = [{ tool: { name: "run_shell_command", leaveOpen: true } }, { hold: "until-stopped" as const }];
    const config: FakeConfig = { flavour: "gemini", start: { ignoresBridge: true }, turns: [{ when: "", steps }] };
    const { box, fake, search } = await openRoutesOnFake(config, { settings: { routes: ["acp", "api"] } });
    expect((await search("anything")).route).toBe("api");
    await expect.poll(fake.running).toEqual([]);

    write(box.settingsFile, settings);
    expect((await rejection(search("anything"))).message).toContain("ignored our limits and used run_shell_command");
  });

  test("stops a model at five searches, and falls back on its words when the log cannot be read", SLOW, async () => {
    const { box, api, search } = await openRoutes({ settings });
    const calls = [..."abcdefgh"].map((query) => callPart("google_web_search", { query }));
    api.script = (request) => (request.kind === "chat" ? { chunks: [calls] } : searching(request));
    const capped = await search("obscure");
    expect(capped).toMatchObject({ searches: 5, notices: [expect.stringContaining("stopped after 5 searches")] });
    expect(capped.groundings).toHaveLength(5);

    api.script = searchGives(() => {
      for (const log of globSync(join(box.home, ".gemini/tmp/*/chats/*.jsonl"))) {
        rmSync(log);
        symlinkSync("/dev/null", log);
      }
      return undefined;
    });
    expect(await search("unlogged")).toMatchObject({ text: "Done.", searches: 1, groundings: [] });
  });
});

test("api and acp take media; cli leaves it to them", async () => {
  const pdf = { type: "image", mimeType: "application/pdf", data: btoa("%PDF-1.4") } as const;
  for (const route of ["api", "acp"]) {
    const { api, run } = await openRoutes({ settings: { routes: ["cli", route] } });
    const answer = await run({ kind: "answer", model: MODEL, content: [{ type: "text", text: "Read it" }, pdf] });
    expect(answer.route).toBe(route);
    expect(api.chats[0].body.contents.at(-1).parts).toContainEqual({
      inlineData: { mimeType: pdf.mimeType, data: pdf.data },
    });
  }
});

test("cli names its limit on text, and starts nothing for more", async () => {
  const { box, answer } = await openRoutes({ settings: { routes: ["cli"] } });
  await expect(answer("x".repeat(4_000_001))).rejects.toThrow("at most 4,000,000 characters");
  expect(box.clis()).toEqual([]);
});

test("cli runs at most two at once, with the prompt off the command line", SLOW, async () => {
  const { box, api, answer } = await openRoutes({ settings: { routes: ["cli"] } });
  const seen: string[][] = [];
  api.script = () => void seen.push(box.clis().map(({ command }) => command));
  await Promise.all(["PROMPT 1", "PROMPT 2", "PROMPT 3"].map((prompt) => answer(prompt)));
  expect(Math.max(...seen.map((commands) => commands.length))).toBe(2);
  expect(seen.flat().join()).not.toMatch(/PROMPT|yolo/);
});

test("cli stops a run in which a forbidden tool ran all the same (synthetic)", async () => {
  const lines = [
    { type: "tool_use", tool_id: "1", tool_name: "write_file" },
    { type: "tool_result", tool_id: "1", status: "success" },
  ];
  const stdout = lines.map((line) => JSON.stringify(line)).join("\n");
  const config: FakeConfig = { flavour: "gemini", start: { stdout, hang: true } };
  const { fake, search } = await openRoutesOnFake(config, { settings: { routes: ["cli"] } });
  expect((await rejection(search("anything"))).message).toContain("ignored our limits and used write_file");
  await expect.poll(fake.running).toEqual([]);
});

test.for(["api", "acp", "cli"])("%s tells a bad key, a bad request and a blocked answer apart", SLOW, async (route) => {
  const { api, answer } = await openRoutes({ settings: { routes: [route] } });
  const replies = {
    invalid: refuse(400, "Unsupported MIME type."),
    refused: { ...say(""), finishReason: "SAFETY" },
    auth: refuse(400, "API key not valid. Please pass a valid API key."),
  };
  for (const [kind, reply] of Object.entries(replies)) {
    api.script = () => reply;
    expect((await rejection(answer("hello"))).reasons).toMatchObject([{ failure: { kind } }]);
  }
});

test("through Gemini CLI on a key, a model's own [1] and list of sources are not taken for Google's", async () => {
  const invented = "Tides turn.[1]\n\nSources:\n[1] Mine (https://invented.example/)";
  const replies = { literal: grounded([["Rule [1] applies.", "https://real.example/"]]), invented: say(invented) };
  const script = (request) =>
    request.kind === "search" ? replies[/literal|invented/.exec(request.prompt)[0]] : searching(request);
  const { search } = await openRoutes({ settings: { routes: ["acp"] }, script });
  expect((await search("literal")).groundings).toMatchObject([{ text: "Rule [1] applies.", supports: [{ end: 17 }] }]);
  expect((await search("invented")).groundings).toMatchObject([{ text: invented, sources: [] }]);
});
