// A Deep Research report as Google writes it: its own markers, its own list of sources, and charts.
import { readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { eraseResults } from "../../../src/archive/erase.ts";
import { sweepResults } from "../../../src/archive/retention.ts";
import { openToolbox } from "../../support/toolbox.ts";
import { resultsCommand } from "../store/support.ts";

const CHART = Buffer.from("89504e470d0a1a0a00ff", "hex");
const LIST = "**Sources:**\n1. [Moon](https://moon.example/)\n2. [Sun](https://sun.example/)\n";

async function finishedReport(settings = {}) {
  const opened = await openToolbox({ settings });
  const deep = (args: object) => opened.use("gemini_deep_research", args, { confirm: async () => true });
  const { id } = (await deep({ query: "Tides?" })).data.job;
  const annotations = ["sun", "moon"].map((name) => ({
    type: "url_citation",
    url: `https://${name}.example/`,
    start_index: 12,
    end_index: 24,
  }));
  const content = [
    { type: "text", text: "Marées: two [cite: 1, 2]. ", annotations },
    { type: "image", mime_type: "image/png", data: CHART.toString("base64") },
    { type: "text", text: `The sun helps [cite: 2].\n\n${LIST}` },
  ];
  Object.assign(opened.api.interactions.tasks[0], { status: "completed", steps: [{ type: "model_output", content }] });
  return { ...opened, ...(await deep({ id })) };
}

test("each claim has one marker, there is one titled list, and the chart is a file beside the report", async () => {
  const { text, data, details } = await finishedReport();
  expect(data.answer).toBe("Marées: two[1][2]. The sun helps[2].");
  expect(text.split("Sources:\n").slice(1)).toEqual([
    expect.stringMatching(/^1\. Moon: https:\/\/moon\.example\/\n2\. Sun: https:\/\/sun\.example\/\n\n/),
  ]);
  const [, chart] = /^- (.*chart-1\.png)$/m.exec(text);
  expect([readFileSync(chart), dirname(dirname(chart))]).toEqual([CHART, dirname(details.fullOutputPath)]);
});

test.each([
  ["deleted", (runtime) => eraseResults(runtime, {})],
  ["swept", (runtime) => sweepResults(runtime, Number.MAX_SAFE_INTEGER)],
])("the chart goes when the report is %s", async (_name, remove) => {
  const { runtime, details } = await finishedReport();
  await remove(runtime);
  expect(readdirSync(dirname(details.fullOutputPath))).toEqual([]);
});

test("a report that is kept in memory says that its chart was not saved", async () => {
  expect((await finishedReport({ results: { storage: "memory" } })).text).toMatch(/Not saved.*chart-1\.png/);
});

test("a report that is opened again says where its chart is", async () => {
  const { box, runtime, text, details, use } = await finishedReport();
  const [chart] = /^- .*chart-1\.png$/m.exec(text);
  expect((await use("gemini_results", { action: "get", responseId: details.responseId })).text).toContain(chart);
  expect(await resultsCommand(runtime, box.project, `read ${details.responseId}`)).toContain(chart);
});
