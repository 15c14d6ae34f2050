// Direct mode beside Pi's own Google provider.
import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { isDelta, occurrences } from "../support/chat.ts";
import { PIXEL, type Run, runScript, scriptFor } from "../support/differential.ts";
import { openPi } from "../support/fixtures.ts";
import { call, callPart, say, unfinished } from "../support/gemini-api.ts";

/** Pi's system prompt names the folder and the provider. */
const sent = ({ calls, root }: Run) =>
  calls.map(({ request: { path, body, refusal } }) => ({
    path,
    refusal,
    body: JSON.parse(JSON.stringify(body).replaceAll(root, "").replaceAll("gemini-acp", "google")),
  }));

test.each([1, 2])("script %i makes the same requests through both", async (seed) => {
  const steps = await scriptFor(seed);
  const [ours, pis] = [await runScript(steps, "direct"), await runScript(steps, "google")];
  expect(ours.calls.length).toBeGreaterThan(steps.length);
  expect(sent(ours)).toEqual(sent(pis));
});

test("nothing is trimmed: 60 steps, ten 40 KB reads and a 234 KB image, before and after Esc", async () => {
  const [small, large] = [40, 400].map((lines) => `${"x".repeat(99)}\n`.repeat(lines));
  const files = { small: `SMALL\n${small}END`, large: `LARGE\n${large}END` };
  const { pi, api } = await openPi({ files });
  const whole = (name: string) => occurrences(api.chats.at(-1).history, JSON.stringify(files[name]));
  const data = Buffer.concat([Buffer.from(PIXEL, "base64"), randomBytes(234_000)]).toString("base64");
  const replies = [
    { chunks: [Array(10).fill(callPart("read", { path: "large" }))] },
    ...Array(60).fill(call("read", { path: "small" })),
    say("Done."),
    unfinished("hang", "Half"),
  ];
  api.script = () => replies.shift();
  await pi.ask("work", { images: [{ type: "image", data, mimeType: "image/png" }] });
  expect([whole("small"), whole("large")]).toEqual([60, 10]);

  pi.next(isDelta).then(() => pi.request("abort"));
  expect((await pi.ask("more")).stopReason).toBe("aborted");
  await pi.ask("go on");
  expect([whole("small"), whole("large"), api.chats.at(-1).history.includes(data)]).toEqual([60, 10, true]);
});

test("four calls in one step run at the same time", async () => {
  const waitForAll = (n: number) => `touch here-${n}; until [ $(ls here-* | wc -l) = 4 ]; do sleep 0.02; done`;
  const replies = [{ chunks: [[1, 2, 3, 4].map((n) => callPart("bash", { command: waitForAll(n) }))] }];
  const { pi, api } = await openPi({ script: () => replies.shift() });
  expect((await pi.ask("work")).text).toBe("Done.");
  expect(api.chats.at(-1).results).toHaveLength(4);
});
