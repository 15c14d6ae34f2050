import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fillForm } from "../../src/backends/acp/form.ts";
import { WIRE } from "../../src/backends/acp/wire.ts";
import { readTranscript } from "../../src/backends/antigravity/disk.ts";
import { familiesOf } from "../../src/backends/antigravity/models.ts";
import { AgyTranslator } from "../../src/backends/antigravity/translator.ts";
import { type AgentEvent, isOver } from "../../src/core/events.ts";
import { sandbox } from "../support/fixtures.ts";
import { PACKAGE } from "../support/sandbox.ts";

const newTranslator = () => new AgyTranslator({ bridged: [], toolGuard: () => undefined, onBan() {} });
const textIn = (events: AgentEvent[]) => events.map((event) => (event.type === "text" ? event.text : "")).join("");

describe("failures that arrive as text (synthetic)", () => {
  /** `null` is the end of a model call. */
  function turnOf(chunks: (string | null)[], outputTokens?: number) {
    const translator = newTranslator();
    const events = chunks.flatMap((text) =>
      translator.update(
        text === null
          ? { sessionUpdate: "usage_update", used: 1 }
          : { sessionUpdate: "agent_message_chunk", content: { text } },
      ),
    );
    events.push(
      ...translator.finish({
        stopReason: "end_turn",
        usage: outputTokens === undefined ? undefined : { outputTokens },
      }),
    );
    return { text: textIn(events), kind: (events.at(-1) as any).outcome.failure?.kind };
  }
  const cutUp = (text: string) =>
    fc
      .uniqueArray(fc.nat(text.length), { maxLength: 6 })
      .map((cuts) => [0, ...cuts.sort((a, b) => a - b)].map((cut, index, all) => text.slice(cut, all[index + 1])));

  test.each([
    ["\n⚠ Individual quota reached. Please wait. Resets in 56m33s.", "", "quota"],
    ["Usage Limit Reached", "", "quota"],
    ["Your AI credits balance is too low to continue", "", "quota"],
    ["⚠ This service has been disabled in this account for violation of Terms of Service.", "", "banned"],
    ["Agent execution terminated due to error.", "", "transient"],
    ["API error (attempt 8): 503 unavailable\n", "", "transient"],
    ["API error (attempt 1): 503 unavailable\nThe answer.", "The answer.", undefined],
    ["Your previous response was cut off. Retries remaining: 0", "", "invalid"],
    ["⚠ Usage Limit Reached\n⚠ Agent execution terminated due to error.", "", "quota"],
    ["There", "There", undefined],
    ["There was a network of roads.", "There was a network of roads.", undefined],
    ['It means "Usage Limit Reached".', 'It means "Usage Limit Reached".', undefined],
    [
      `Usage Limit Reached ${"is a message. ".repeat(60)}`,
      `Usage Limit Reached ${"is a message. ".repeat(60)}`,
      undefined,
    ],
  ])("case %#, however it is cut into chunks", async (message, text, kind) => {
    await fc.assert(
      fc.property(cutUp(message), (chunks) => void expect(turnOf(chunks)).toEqual({ text, kind })),
      { seed: 20261225, numRuns: 300 },
    );
  });

  test.each([
    [["Let me look.\n⚠ This service has been disabled in this account"], "Let me look.", "banned"],
    [["Let me look.", "\n", "This service has been disabled in this account"], "Let me look.", "banned"],
    [["Agent execution terminated due to error.", "\n⚠ This service has been disabled in this account"], "", "banned"],
    [["API error (attempt 1): 503 x", "The answer.", null], "The answer.", undefined],
    [["One.", "\n", "\n", "Two."], "One.\n\nTwo.", undefined],
  ])("%j", (chunks, text, kind) => expect(turnOf(chunks)).toEqual({ text, kind }));

  const BAN = "This service has been disabled in this account for violation of Terms of Service.";

  test.each([BAN, `⚠ ${BAN}`, `Here it is.\n⚠ ${BAN}`, `It reads\n\n${BAN}\n\nAppeal it.`, "Usage Limit Reached"])(
    "a model that quotes %j is answering, however it is cut into chunks",
    async (text) => {
      const isAnswer = (chunks: string[]) => void expect(turnOf([...chunks, null], 20)).toEqual({ text });
      await fc.assert(fc.property(cutUp(text), isAnswer), { seed: 7, numRuns: 200 });
    },
  );

  test.each([
    [["It says:\n", BAN], 20, undefined],
    [["```\n", `⚠ ${BAN}`, "\n```"], 20, undefined],
    [[`${BAN.slice(0, -1)} is what a suspended user sees.`], 20, undefined],
    [["I will run this:", null, `⚠ ${BAN}`], 20, "banned"],
    [[BAN, null, `⚠ ${BAN}`], 20, "banned"],
    [[`${BAN} If this is an error, appeal.`], 20, "banned"],
    [[null, BAN, null], 20, "banned"],
    [[BAN, null], 0, "banned"],
  ])("%j with %d output tokens", (chunks, tokens, kind) => expect(turnOf(chunks, tokens).kind).toBe(kind));

  test.each([
    [true, 0],
    [false, 1],
  ])("between turns, with a model call behind it: %s", (isQuoted, expected) => {
    for (const next of ["idle", "begin"] as const) {
      let bans = 0;
      const translator = new AgyTranslator({ bridged: [], toolGuard: () => undefined, onBan: () => void bans++ });
      translator.update({ sessionUpdate: "agent_message_chunk", content: { text: `⚠ ${BAN}` } });
      if (isQuoted) translator.update({ sessionUpdate: "usage_update", used: 9 });
      translator[next]("model");
      expect(bans).toBe(expected);
    }
  });
});

const CAPTURES = join(PACKAGE, "../shared/captures");
const hasCaptures = existsSync(CAPTURES);

// The recordings are other people's and are not in this repository. They are replayed beneath the version and sign-in gates.
describe.skipIf(!hasCaptures)(
  `recordings of the real agy${hasCaptures ? "" : " (skipped: none beside the checkout)"}`,
  () => {
    const recordings = hasCaptures ? readdirSync(CAPTURES).filter((name) => name.endsWith(".ndjson")) : [];
    const framesOf = (name: string) =>
      readFileSync(
        join(
          CAPTURES,
          recordings.find((file) => file.includes(name)),
        ),
        "utf8",
      )
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).msg);

    function replay(name: string) {
      const frames = framesOf(name);
      const translator = newTranslator();
      const events = frames.flatMap((frame, index): AgentEvent[] => {
        if (frame.method === "session/update" && WIRE.update.Check(frame.params))
          return translator.update(frame.params.update);
        if (frame.method === "session/request_permission" && WIRE.permission.Check(frame.params)) {
          const answer = frames.slice(index + 1).find(({ id, result }) => id === frame.id && result?.outcome);
          return translator.decided(
            translator.permission(frame.params.toolCall) as any,
            answer.result.outcome.optionId === "allow",
          );
        }
        // The result of a prompt that a second one took over has no usage, and is never translated.
        if (!frame.result?.usage || !WIRE.stopped.Check(frame.result)) return [];
        const last = translator.finish(frame.result);
        translator.begin("m");
        return last;
      });
      const cards = events.flatMap((event) =>
        event.type === "activity" && isOver(event.activity) ? [event.activity] : [],
      );
      const endings = events.flatMap((event) =>
        event.type === "end" ? [event.outcome.status === "done" ? "done" : event.outcome.failure.kind] : [],
      );
      return { frames, events, cards, endings };
    }

    test.each(recordings)("%s: every word is passed on, and every finished call gets one card", (name) => {
      const { frames, events, cards } = replay(name);
      const updates = frames.flatMap(({ method, params }) => (method === "session/update" ? [params.update] : []));
      const said = updates
        .map((update) => (update.sessionUpdate === "agent_message_chunk" ? update.content.text : ""))
        .join("");
      expect(textIn(events).replace(/\s/g, "")).toBe(said.replace(/\s/g, ""));
      const finished = new Set(
        updates
          .filter(({ status }) => status === "completed" || status === "failed")
          .map(({ toolCallId }) => toolCallId),
      );
      expect(cards.map(({ id }) => id).sort()).toEqual([...finished].sort());
      for (const { result } of frames.filter(({ result }) => result?.models))
        expect(WIRE.opened.Check(result)).toBe(true);
    });

    test("an allowed write, a denied one that ends its turn, and a command", () => {
      const { cards, endings, events } = replay("write-allow-deny");
      expect(cards).toMatchObject([
        { kind: "edit", status: "done", diff: { before: "" } },
        { kind: "edit", status: "denied" },
        { kind: "command", exitCode: 0 },
      ]);
      expect(cards[2].output).not.toMatch(/Command output|\r/);
      expect(endings).toEqual(["done", "done", "done", "done"]);
      expect(events.filter(({ type }) => type === "notice")).toHaveLength(1);
      expect(events).toContainEqual({ type: "usage", usage: { model: "m", input: 4621, cached: 17_681, output: 275 } });
    });

    test("a cancel, a steer and a subagent", () => {
      expect(replay("auth-cancel").endings).toEqual(["cancelled"]);
      expect(replay("steer").endings).toEqual(["done"]);
      expect(replay("subagent").cards.map(({ kind }) => kind)).toEqual(
        expect.arrayContaining(["subagent", "read", "command"]),
      );
    });

    test("a question's form", async () => {
      const { params } = framesOf("elicitation").find(({ method }) => method === "elicitation/create");
      expect(WIRE.form.Check(params)).toBe(true);
      expect(await fillForm(params, { ask: async ({ options }) => [options[1]] } as any)).toEqual({
        action: "accept",
        content: { q1: "2" },
      });
    });

    test("the list of models and the transcript on disk", async () => {
      const lines = readFileSync(join(CAPTURES, "models-1.5.x-november.txt"), "utf8").trim().split("\n");
      const families = familiesOf(lines.map((line) => ({ modelId: line.split("\t")[0], name: line.split("\t")[1] })));
      expect(families.find(({ id }) => id === "gemini-4-hydrogen").levels).toEqual(["low", "medium", "high", "xhigh"]);
      expect(families.find(({ id }) => id.startsWith("gpt"))).toMatchObject({ id: "gpt-oss-120b-medium", levels: [] });

      const { root } = await sandbox();
      const recorded = join(CAPTURES, "disk-1.5.19-transcript_full.jsonl");
      mkdirSync(join(root, ".system_generated/logs"), { recursive: true });
      copyFileSync(recorded, join(root, ".system_generated/logs/transcript_full.jsonl"));
      expect(readTranscript(root)).toHaveLength(readFileSync(recorded, "utf8").trim().split("\n").length);
    });
  },
);
