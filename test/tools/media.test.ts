// Each kind of recording and document, through real Pi on each route.
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGY_ON_KEY, installFake } from "../support/fake-agent.ts";
import { sandbox } from "../support/fixtures.ts";
import { type ApiRequest, type Script, say } from "../support/gemini-api.ts";
import { startPi, textOf } from "../support/pi.ts";
import { PACKAGE } from "../support/sandbox.ts";
import { OTHER_MODEL, obedient } from "./support.ts";

const DOCUMENTS = ["contract.docx", "plan.pptx", "fees.xlsx"];
const FILES = {
  ...Object.fromEntries(
    DOCUMENTS.map((name) => [name, readFileSync(join(PACKAGE, "test/toolbox/media/samples", name))]),
  ),
  "call.mp3": "ID3\x04\0\0",
  "demo.mp4": "\0\0\0\x18ftypmp42",
  "long.mp4": "\0\0\0\x18ftypmp42",
};
const INPUTS = {
  documents: { paths: DOCUMENTS },
  recordings: { paths: ["call.mp3", "demo.mp4"] },
  range: { paths: ["demo.mp4"], start: "1:30" },
  large: { paths: ["long.mp4"] },
  youTube: { paths: ["https://youtu.be/harbour_001"] },
};
const CARRIED = {
  documents: "Liegegebühr dredging 港の料金",
  recordings: "inline audio/mp3 inline video/mp4",
  range: "inline video/mp4 90s",
  large: "/v1beta/files/file1",
  youTube: "/watch?v=harbour_001",
};

/** A model that answers with what reached it. */
function describeInputs({ body, history }: ApiRequest) {
  const media = body.contents
    .flatMap(({ parts }) => parts)
    .flatMap(({ inlineData, fileData, videoMetadata }) => [
      inlineData && `inline ${inlineData.mimeType}`,
      fileData?.fileUri,
      videoMetadata?.startOffset,
    ]);
  return say([...media, ...(history.match(/Liegegebühr|dredging|港の料金/g) ?? [])].filter(Boolean).join(" "));
}

async function openMedia(routes: string[]) {
  const settings = {
    routes,
    providers: { ...AGY_ON_KEY.providers, "gemini-acp": { permissionPolicy: { filesystemRead: true } } },
  };
  const script: Script = (request) =>
    request.tools.includes("gemini_analyze") ? obedient()(request) : describeInputs(request);
  const box = await sandbox({ script, settings, files: FILES });
  truncateSync(join(box.project, "long.mp4"), 21 * 1024 * 1024);
  const fake = installFake(box, { flavour: "agy" });
  const pi = startPi(box, { model: OTHER_MODEL });
  const analyze = async (...inputs: object[]) => {
    const { messages } = await pi.ask(JSON.stringify(inputs.map((args) => ["gemini_analyze", args])));
    return messages.filter(({ role }) => role === "toolResult").map((result) => ({ ...result, text: textOf(result) }));
  };
  return { api: box.api, pi, fake, analyze };
}

test.each([
  ["api", Object.keys(INPUTS)],
  ["acp", ["documents", "recordings"]],
  ["cli", ["documents"]],
])("%s carries %j, and names a route for the rest", async (route, carried) => {
  const { analyze } = await openMedia([route]);
  const results = await analyze(...Object.values(INPUTS));
  for (const [index, kind] of Object.keys(INPUTS).entries()) {
    const { text, details } = results[index];
    if (carried.includes(kind)) expect([text, details.route]).toEqual([expect.stringContaining(CARRIED[kind]), route]);
    else expect(text, kind).toMatch(kind === "recordings" ? "need the api or acp route" : "The api route can.");
  }
});

test("agy (a fake) is sent documents, and names a route for the rest", async () => {
  const { analyze, fake } = await openMedia(["agy"]);
  const [documents, ...rest] = await analyze(...Object.values(INPUTS));
  expect(documents.details).toMatchObject({ status: "ok", route: "agy" });
  expect(JSON.stringify(fake.log())).toMatch(/Liegegebühr.*dredging.*港の料金/);
  for (const { text } of rest) expect(text).toMatch(/need the api or acp route|The api route can/);
});

test("an upload shows its progress in Pi, and Esc stops it", async () => {
  const { pi, api, analyze } = await openMedia(["acp", "api"]);
  api.files.onUpload = ({ received }) => (received > 8 * 1024 * 1024 ? new Promise(() => {}) : undefined);
  const shown = pi.next(({ partialResult }) => partialResult?.content[0]?.text === "Uploading long.mp4: 38% of 21 MiB");
  const result = analyze(INPUTS.large);
  await shown;
  await pi.request("abort");
  expect((await result)[0].text).toContain("GEMINI_ACP_ABORTED");
  expect(api.files.uploads[0].sha256).toBeUndefined();
  expect(api.requests.filter(({ history }) => history.includes("fileData"))).toEqual([]);
});

test("Pi's bundle guesses the encoding of a CSV from Excel", async () => {
  const settings = { providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } } };
  const files = { "a.csv": Buffer.from("item,price\r\nTea,\xa35\r\n", "latin1") };
  const box = await sandbox({ settings, files, script: obedient() });
  await startPi(box, { model: OTHER_MODEL }).ask(JSON.stringify([["gemini_analyze", { paths: ["a.csv"] }]]));
  expect(box.api.requests.some(({ prompt }) => prompt.includes("Tea,£5"))).toBe(true);
});
