// Both CLI modes beside Pi's own Google provider. To try other scripts, set SEEDS, as in SEEDS=4,5,6.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { LARGE, type Run, runScript, scriptFor } from "../support/differential.ts";
import { SLOW } from "../support/fixtures.ts";

const SEEDS = (process.env.SEEDS ?? "3").split(",").map(Number);

/** The text that the CLI or we may add to a conversation, by its row in the table of docs/cli-chat.md. */
const ADDED_TEXT = {
  "Added context": /^(<session_context>|You are running inside Pi)/,
  "History as text": /^This conversation is under way|^<\/user>/,
  "Interrupted calls": /^\[(The previous response was interrupted|Results that did not reach you)/,
};
/** What stands in a result that is no longer whole. */
const CUT_RESULT = {
  "Collapsed results": /previous turn: \d+ bytes omitted/,
  "Masked results": /<tool_output_masked>/,
};

const USER_WORDS = /(?:USER|STEERING)-\d+[\w-]*\./g;
const ANSWER = "An answer.";
/** At the start of a line, where it is a command's output and not the command. */
const RESULT = /(?<=^|Output: )RESULT-\d+-\d+/gm;

const partsOf = ({ request }: Run["calls"][number]) =>
  request.body.contents.flatMap(({ role, parts }) => parts.map((part) => ({ role, ...part })));

const outputOf = ({ functionResponse }): string => Object.values(functionResponse.response).join("\n");

/** Reads a history that was sent as text. */
function eventsInRecord(text: string): string[] {
  // An image splits a record, so a part may end inside a tag.
  return [...text.matchAll(/<(user|assistant|result)\b[^>]*>(.*?)(?:<\/\1>|$)/gs)].flatMap(([, tag, body]) => {
    if (tag === "assistant") return body.includes(ANSWER) ? ["answer"] : [];
    return body.match(tag === "user" ? USER_WORDS : RESULT) ?? [];
  });
}

/** What the model can tell has happened: the user's words and images, its own answers and the results, in order. */
function eventsIn(call: Run["calls"][number]): string[] {
  return partsOf(call).flatMap((part) => {
    if (part.inlineData) return "image";
    if (part.functionResponse) return outputOf(part).match(RESULT) ?? [];
    if (!part.text || part.thought) return [];
    if (part.role === "model") return part.text === ANSWER ? "answer" : [];
    return ADDED_TEXT["History as text"].test(part.text)
      ? eventsInRecord(part.text)
      : (part.text.match(USER_WORDS) ?? []);
  });
}

const lastOfEachStep = ({ calls }: Run) => calls.filter(({ said }, at) => said.at(-1) !== calls[at + 1]?.said.at(-1));

/** Text that nobody in the conversation wrote, and that the docs do not list. */
const unlistedText = (call: Run["calls"][number]): string[] =>
  partsOf(call)
    .flatMap(({ text }) => text ?? [])
    .filter((text) => text !== ANSWER && text.replace(USER_WORDS, "").trim() !== "")
    .filter((text) => !Object.values(ADDED_TEXT).some((listed) => listed.test(text)));

/** Large results of Pi's tools that are neither whole nor cut in a way that the docs list. */
const unlistedCuts = (call: Run["calls"][number]): string[] =>
  partsOf(call)
    .filter(({ functionResponse }) => functionResponse?.name.startsWith("mcp_pi_"))
    .map(outputOf)
    .filter((output) => output.includes("xxx") && !output.includes(LARGE))
    .filter((output) => !Object.values(CUT_RESULT).some((listed) => listed.test(output)));

test.each(SEEDS)("script %i tells the model the same story through the CLI", SLOW, async (seed) => {
  const steps = await scriptFor(seed, 0);
  const pis = await runScript(steps, "google");
  const ours = [await runScript(steps, "pi"), await runScript(steps, "native")];
  const story = lastOfEachStep(pis).map(eventsIn);
  expect(story).toHaveLength(steps.length);
  expect(story.flat()).toEqual(expect.arrayContaining(["image", "answer", expect.stringMatching(/^RESULT/)]));

  for (const run of ours) {
    expect(lastOfEachStep(run).map(eventsIn)).toEqual(story);
    for (const call of run.calls) {
      const everywhere = call.request.history.match(USER_WORDS);
      expect(everywhere).toEqual(call.said.slice(0, everywhere.length));
      expect([call.request.refusal, ...unlistedText(call), ...unlistedCuts(call)]).toEqual([undefined]);
    }
  }
});

test("the docs list each difference that the scripts allow", () => {
  const manual = readFileSync(new URL("../../docs/cli-chat.md", import.meta.url), "utf8");
  for (const name of Object.keys({ ...ADDED_TEXT, ...CUT_RESULT })) expect(manual).toContain(`| ${name} `);
});
