// Replays each of Google's recorded replies, through the tools and through direct chat.
import { randomBytes } from "node:crypto";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { ResumableUpload } from "../../src/backends/api/resumable-upload.ts";
import { openPi } from "../support/fixtures.ts";
import { NO_RECORDINGS, RECORDINGS, recording } from "../support/recordings.ts";
import { openToolbox } from "../support/toolbox.ts";
import { openRoutes, rejection, taskOf } from "./rig.ts";

beforeEach(({ skip }) => skip(Boolean(NO_RECORDINGS), NO_RECORDINGS || ""));

const API = { routes: ["api"], resolveRedirects: false };
/** Larger than the million tokens a minute of one recording. */
const HUGE = "word ".repeat(820_000);

/** Each is sent once, with no wait. */
const FAILURES: Record<string, [kind: string, says: RegExp]> = {
  "error-429-quota-zero-in-region": ["quota", /no allowance for the model in us-east2/],
  "error-429-request-larger-than-minute-quota": ["unfit", /may send 1,000,000 in a minute/],
  "error-cached-content-gone": ["invalid", /cache .* has expired/],
  "error-key-invalid": ["auth", /API key not valid/],
  "error-user-location": ["auth", /does not offer this API where/],
  "error-vertex-iam": ["auth", /lacks a role.*roles\/aiplatform\.user/],
  "error-vertex-too-long": ["overflow", /larger than the model can read|out of room/],
  "max-tokens-no-text": ["invalid", /whole output limit on thinking/],
  "prompt-blocked-model-armor": ["refused", /blocked the request: "The prompt violated Prompt Injection/],
  "recitation-stream": ["refused", /blocked the answer \(recitation\)/],
  "unexpected-tool-call-vertex": ["empty", /undeclared function: list_files/],
};

/** What the answer says, and the input, cached and output tokens that are billed. */
const ANSWERS: Record<string, [says: RegExp, tokens: number[], more?: object]> = {
  "structured-output-3-flash": [/^\{"name":"John","age":30\}$/, [13, 0, 268]],
  "thinking-stream-vertex": [/^(?!.*Exploring Mirror).{200}/s, [43, 0, 1375]],
  "youtube-cached-audio": [/^This video/, [334, 17379, 889], { usage: [{ audio: { input: 36, cached: 1881 } }] }],
  "url-context-stream": [/Gateway is now/, [4642, 0, 62], { retrievals: [{ status: "success" }] }],
  "url-context-mixed": [
    /The valid page/,
    [2079, 0, 358],
    { retrievals: [{ status: "error" }, { status: "success" }, { status: "error" }] },
  ],
};

/** The queries that ran, and the tokens that are billed. */
const SEARCHES: Record<string, [queries: number, tokens: number]> = {
  "search-3.5-flash-no-search-run": [0, 850],
  "search-3.5-flash-overlapping-supports": [3, 1900],
  "search-stream-2.5-pro": [1, 670],
  "search-stream-json-server-tool-parts": [1, 186],
  "search-vertex-3-flash": [1, 831],
  "search-vertex-empty-grounding": [0, 52],
};

const REPORTS = ["deep-research-completed", "interaction-search"];
const [CALL, UPLOAD] = ["function-call-stream-signature", "files-upload-finished"];

test("every recording is replayed", () => {
  const replayed = [...[FAILURES, ANSWERS, SEARCHES].flatMap(Object.keys), ...REPORTS, CALL, UPLOAD];
  expect(replayed.sort()).toEqual(RECORDINGS.toSorted());
});

/** The stand-in takes any size, as Google's quota is checked first. */
const serving = (name: string) => {
  const { signIn, reply } = recording(name);
  return { signIn, script: () => reply, rules: { windowTokens: Number.POSITIVE_INFINITY }, settings: API };
};

test.for(Object.entries(FAILURES))("a tool names %s", async ([name, [, says]]) => {
  const { api, answer } = await openRoutes(serving(name));
  const { reasons } = await rejection(answer(name.includes("larger") ? HUGE : "hello"));
  expect(reasons[0].failure.message).toMatch(says);
  expect(api.requests).toHaveLength(1);
});

test.for(Object.entries(FAILURES))("direct chat names %s", async ([name, [kind, says]]) => {
  const piSettings = { compaction: { enabled: false }, retry: { baseDelayMs: 1 } };
  const { pi, api } = await openPi({ ...serving(name), piSettings });
  const { errorMessage, diagnostics } = await pi.ask(name.includes("larger") ? HUGE : "hello");
  expect(errorMessage.replaceAll("\u2060", "")).toMatch(says);
  // Sent again, the same request was answered, so chat does that.
  expect([diagnostics[0].type, api.requests.length]).toEqual(kind === "empty" ? ["transient", 3] : [kind, 1]);
});

test.for(Object.entries(ANSWERS))("a tool reads %s", async ([name, [says, tokens, more = {}]]) => {
  const answer = await (await openRoutes(serving(name))).run(taskOf("answer", "hello"));
  expect(answer.text).toMatch(says);
  expect(answer.usage.map(({ input, cached, output }) => [input, cached, output])).toEqual([tokens]);
  expect(answer).toMatchObject({ searches: 0, ...more });
});

test.for(Object.entries(SEARCHES))("a search cites %s", async ([name, [queries, tokens]]) => {
  const { text, data, details } = await (await openToolbox(serving(name))).use("gemini_search", { query: "it" });
  expect(details.spent).toMatchObject({ tokens, searches: queries });
  expect(text.match(/^- ".+": https:\/\/www\.google\.com\/search\?q=\S+$/gm) ?? []).toHaveLength(queries);
  expect([text.includes("No search was run"), data.citations.length === 0]).toEqual([queries === 0, queries === 0]);
  for (const { text: claim, startByte, endByte } of data.citations) {
    const bytes = Buffer.from(data.answer);
    expect(bytes.subarray(startByte, endByte).toString()).toBe(claim);
    expect(bytes.subarray(0, startByte).toString(), claim).toMatch(/(^|\s)$/);
  }
});

test.for(REPORTS)("%s has one marker for each claim, and one titled list", async (name) => {
  const { use, api } = await openToolbox({ settings: API });
  const started = await use("gemini_deep_research", { query: "it" }, { confirm: async () => true });
  const [task] = api.interactions.tasks;
  Object.assign(task, recording(name).body, { id: task.id });
  const { text, data } = await use("gemini_deep_research", { id: started.data.job.id });
  expect(text).not.toMatch(/\[cite:|Unverified links|(\[\d+\])\1/);
  expect(text.match(/Sources:/g)).toHaveLength(1);
  expect(data.sources.filter(({ title }) => !/^(?!vertexaisearch)[\w.-]+$/.test(title))).toEqual([]);
  if (name === "interaction-search") return expect(data.citations.length).toBeGreaterThan(3);
  expect(text).toContain("(e.g., Isaac Gym, Meta-World)[5][7].\n\nSources:\n1. neurips.cc: https://");
  expect(data.sources).toHaveLength(7);
});

test("direct chat sends a recorded call back with its signature", async () => {
  const { reply } = recording(CALL);
  const { pi, api } = await openPi({ script: ({ results }) => (results.length === 0 ? reply : undefined) });
  expect((await pi.ask("weather?")).text).toBe("Done.");
  expect(api.chats[1].body.contents[1].parts).toMatchObject((reply.events[0] as any).candidates[0].content.parts);
});

test("an upload ends with the recorded file", async () => {
  const { body } = recording(UPLOAD);
  const headers = { "x-goog-upload-url": "https://uploads.example/1", "x-goog-upload-status": "final" };
  vi.stubGlobal("fetch", async () => Response.json(body, { headers }));
  onTestFinished(() => void vi.unstubAllGlobals());
  const upload = new ResumableUpload(new Blob([randomBytes(9)]), "application/pdf", { signIn: "api-key" } as any);
  expect(await upload.send(new AbortController().signal, () => {})).toEqual(body.file);
});
