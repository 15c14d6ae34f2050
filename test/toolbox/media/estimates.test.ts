import { statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { mediaTokensOf } from "../../../src/routing/media-tokens.ts";
import { MODEL, openRoutes, rejection } from "../../routes/rig.ts";
import { sandbox } from "../../support/fixtures.ts";
import { say } from "../../support/gemini-api.ts";
import { write } from "../../support/sandbox.ts";

const fileAt = (path: string, mimeType: string, range?: object): any => {
  const { size: sizeBytes, mtimeMs: modifiedMs } = statSync(path);
  return { type: "media-file", path, mimeType, sizeBytes, modifiedMs, range };
};

/** Silence in one channel, with a byte for each sample. */
function wav(path: string, seconds: number, rate: number): string {
  const header = Buffer.from("RIFF....WAVEfmt ....................data....");
  const size = seconds * rate;
  const fields = { 4: size + 36, 16: 16, 20: 0x10001, 24: rate, 28: rate, 32: 0x80001, 40: size };
  for (const [offset, value] of Object.entries(fields)) header.writeUInt32LE(value, Number(offset));
  truncateSync(write(path, header), header.length + size);
  return path;
}

test.for([2000, 192_000])("a recording of %i bytes a second is judged by its length, or its range's", async (rate) => {
  const path = wav(join((await sandbox()).project, "talk.wav"), 600, rate);
  const ranges = [undefined, { start: 540 }, { start: 540, end: 9000 }];
  const tokens = await Promise.all(ranges.map((range) => mediaTokensOf([fileAt(path, "audio/wav", range)])));
  expect(tokens).toEqual([600 * 32, 60 * 32, 60 * 32]);
});

test("a short recording in a large file is not refused, and a long one in a small file is", async () => {
  const { run, box, api } = await openRoutes({ settings: { routes: ["api"], spendLimits: { daily: 0.03 } } });
  api.script = () => ({ ...say("Silence."), usage: { promptTokenCount: 60 * 32 } });
  const ask = (path: string) => run({ kind: "answer", model: MODEL, content: [fileAt(path, "audio/wav")] });
  await ask(wav(join(box.project, "short.wav"), 60, 300_000));
  expect((await rejection(ask(wav(join(box.project, "long.wav"), 7200, 100)))).message).toContain("could cost");
  expect(api.requests).toHaveLength(1);
});

test("a PDF is judged by its pages, compressed or not, and by its size if it cannot be read", async () => {
  const tokensIn = (...pieces: (string | Buffer)[]) => {
    const data = Buffer.concat(pieces.map((piece) => Buffer.from(piece))).toString("base64");
    return mediaTokensOf([{ type: "image", mimeType: "application/pdf", data }]);
  };
  const pages = (count: number) => `<</Type /Pages>>${"<</Type/Page>>".repeat(count)}`;
  const stream = "<</Type/ObjStm/Filter/FlateDecode>>\nstream\n";
  expect(await tokensIn(pages(2), "scan".repeat(500_000))).toBe(2 * 560);
  expect(await tokensIn(stream, deflateSync(pages(300)), "\nendstream")).toBe(300 * 560);
  expect(await tokensIn(stream, "x".repeat(120_000))).toBe(3 * 560);
});
