// The contract of contract.ts, for a program that cannot be installed. The fake agy plays it, so all here is synthetic.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { AGY_ON_KEY, type FakeConfig, type Step } from "../support/fake-agent.ts";
import { write } from "../support/sandbox.ts";
import { MODEL, openRoutesOnFake, rejection } from "./rig.ts";

const searchStep = (query: string): Step => ({ tool: { name: "search_web", args: { query } } });
const finds = (query: string, text: string): Step[] => [
  searchStep(query),
  {
    transcript: `The search for "${query}" returned the following summary:\n${text}\n\nSources:\n[1] [Tenki](https://tenki.example/a_(b))`,
  },
];
const always = (...steps: Step[]) => ({ turns: [{ when: "", steps }] });

const open = (config: Partial<FakeConfig>, routes = ["agy"], env = {}) =>
  openRoutesOnFake({ flavour: "agy", ...config }, { settings: { ...AGY_ON_KEY, routes }, env });

describe("the agy route (synthetic)", () => {
  test("a search returns Google's sources at their claims, and leaves no process", async () => {
    const turns = [
      { when: "weather", steps: [...finds("weather", "東京は晴れ🌤️。[1] Use `list[1]`."), { say: "Sunny." }] },
      { when: "unsearched", steps: [{ say: "From memory." }] },
    ];
    const { box, fake, runner, search } = await open({ turns });
    const answer = await search("weather");
    expect(answer).toMatchObject({
      route: "agy",
      payer: { signIn: "api-key" },
      searches: 1,
      notices: [],
      payerNotices: [],
    });
    expect(answer.groundings).toEqual([
      {
        text: "東京は晴れ🌤️。 Use `list[1]`.",
        possibleMarkers: ["[1]"],
        queries: ["weather"],
        sources: [{ title: "Tenki", url: "https://tenki.example/a_(b)" }],
        supports: [{ end: "東京は晴れ🌤️。".length, sources: [0] }],
      },
    ]);
    expect(await search("unsearched")).toMatchObject({ text: "From memory.", searches: 0, groundings: [] });
    expect(JSON.stringify(fake.log())).not.toContain(box.project);

    await runner.close();
    await expect.poll(fake.running).toEqual([]);
    expect(readdirSync(join(box.home, ".pi/gemini-acp/run"))).toEqual([]);
  });

  test("a command is refused, and the words that led up to it are no answer", async () => {
    const { box, fake, answer } = await open({});
    const marker = join(box.project, "ran");
    const tool = { name: "run_command", args: { CommandLine: `touch ${marker}` }, ask: true, run: true };
    fake.configure(always({ say: "Let me run that." }, { tool }));
    expect((await rejection(answer("hello"))).message).toContain("asked to use run_command");
    expect(existsSync(marker)).toBe(false);
  });

  test("cancelling one search does not disturb another", async () => {
    const turns: FakeConfig["turns"] = [
      { when: "doomed", steps: [{ hold: "until-stopped" }] },
      { when: "survivor", steps: [{ sleep: 1000 }, ...finds("survivor", "Alive.[1]")] },
    ];
    const { fake, search } = await open({ turns });
    const abort = new AbortController();
    const [doomed, survivor] = [rejection(search("doomed", { signal: abort.signal })), search("survivor")];
    await expect.poll(fake.prompts).toHaveLength(2);
    abort.abort();
    expect((await doomed).failure).toMatchObject({ kind: "cancelled" });
    expect((await survivor).groundings[0].text).toBe("Alive.");
    expect(fake.starts()).toHaveLength(1);
  });

  test("a search ends at its deadline, or after five searches with what it has", async () => {
    const { fake, search } = await open(always({ hold: "for-ever" }), ["agy"], { GEMINI_SEARCH_TIMEOUT: "2000" });
    expect((await rejection(search("slow"))).reasons).toMatchObject([{ failure: { kind: "stalled" } }]);
    fake.configure(always(...finds("a", "Found.[1]"), ...[..."bcdefgh"].map(searchStep), { hold: "for-ever" }));
    expect(await search("obscure")).toMatchObject({
      groundings: [{ text: "Found." }],
      searches: 5,
      isCutShort: true,
      notices: [expect.stringContaining("stopped after 5 searches")],
    });
  });

  test("an answer shares no conversation, and takes its prompt as text", async () => {
    const { fake, answer } = await open({});
    expect(await answer("/about FIRST")).toMatchObject({ text: "Fake answer.", usage: [{ model: MODEL }] });
    await answer("SECOND");
    expect(fake.prompts()).toEqual(["\u200b/about FIRST", "SECOND"]);
    expect(new Set(fake.received("session/prompt").map(({ sessionId }) => sessionId)).size).toBe(2);
  });

  test.for<[string, Partial<FakeConfig>, RegExp]>([
    ["a model that it lacks", { models: ["gpt-oss-120b-medium"] }, /does not offer/],
    ["a fall back to a personal plan", { fallsBack: true }, /personal Google plan/],
    ["a session that will not open", { errors: { "session/new": { code: -32602, message: "No." } } }, /could not do/],
    ["a command run unasked", always({ tool: { name: "run_command" } }), /ran run_command without asking/],
    ["a search where none is needed", always(searchStep("a")), /ran search_web without asking/],
    ["a crash", always({ die: true }), /stopped unexpectedly/],
  ])("after %s the task moves on, and says why", async ([, config, reason]) => {
    const { answer } = await open(config, ["agy", "api"]);
    expect(await answer("hello")).toMatchObject({ route: "api", payerNotices: [expect.stringMatching(reason)] });
  });

  test("after a used-up quota the task moves on to another key, and says why, but not to the same key", async () => {
    const config = always({ say: "⚠ Individual quota reached. Resets in 4h9m10s." });
    const { box, answer } = await open(config, ["agy", "api"]);
    expect((await rejection(answer("hello"))).message).toMatch(/quota is used up/);
    expect(box.api.requests).toEqual([]);

    const accounts = { entries: [{ name: "other", env: { GEMINI_API_KEY: "another-key" } }] };
    const other = await open(config);
    write(other.box.settingsFile, { routes: ["agy", "api"], providers: { ...AGY_ON_KEY.providers, accounts } });
    const payerNotices = [expect.stringMatching(/quota is used up/)];
    expect(await other.answer("hello")).toMatchObject({ route: "api", payerNotices });
  });

  test("its worker is replaced when worn out, finishes its task first, and exits when idle", async () => {
    const env = { PI_GEMINI_ACP_MAX_PROMPT_SESSIONS: "2", PI_GEMINI_ACP_IDLE_TTL_MS: "3000" };
    const turns = [{ when: "slow", steps: [{ sleep: 1500 }, { say: "Late." }] }];
    const { box, fake, answer } = await open({ turns }, ["agy"], env);
    await answer("one");
    await answer("two");
    await expect.poll(fake.starts).toHaveLength(2);

    const slow = answer("slow");
    await expect.poll(fake.prompts).toContain("slow");
    write(box.settingsFile, { routes: ["agy"], providers: { "gemini-acp": { apiKey: "another-key" } } });
    await answer("on another key");
    expect([(await slow).text, fake.starts().length]).toEqual(["Late.", 3]);
    await expect.poll(fake.running).toEqual([]);
  });
});
