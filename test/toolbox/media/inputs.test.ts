import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { timeRangeOf } from "../../../src/documents/time-range.ts";
import type { SandboxOptions } from "../../support/sandbox.ts";
import { openToolbox } from "../../support/toolbox.ts";

const MIB = 1024 * 1024;
const VIDEO = "https://www.youtube.com/watch?v=harbour_001";
const RECORDING = "\0\0\0\x18ftyp";
const sample = (name: string) => readFileSync(join(import.meta.dirname, "samples", name));

async function openAnalyze(files: SandboxOptions["files"], options: SandboxOptions = {}) {
  const opened = await openToolbox({ files, ...options });
  opened.api.files.processing.polls = 0;
  const analyze = (args: object, caller = {}) =>
    opened.use("gemini_analyze", args, { confirm: async () => true, ...caller });
  return {
    ...opened,
    analyze,
    resize: (name: string, bytes: number) => truncateSync(join(opened.box.project, name), bytes),
    /** The parts of the newest request that are not text. */
    media: () => opened.api.requests.at(-1).body.contents.flatMap(({ parts }) => parts.filter(({ text }) => !text)),
    prompt: () => opened.api.requests.at(-1).prompt,
  };
}

describe("recordings", () => {
  test("every kind goes with a type that Google takes, and timestamps are asked for once", async () => {
    const endings = "aac aif aiff flac m4a MP3 oga ogg opus wav weba 3gp avi MOV m4v mp4 mpeg mpg webm wmv flv".split(
      " ",
    );
    const files = Object.fromEntries(endings.map((ending) => [`a.${ending}`, RECORDING]));
    const { analyze, media, prompt } = await openAnalyze(files);
    expect((await analyze({ paths: Object.keys(files) })).details).toMatchObject({ status: "ok", warnings: [] });
    expect(media().map(({ inlineData }) => inlineData.data)).toEqual(endings.map(() => btoa(RECORDING)));
    expect(prompt().match(/Give the timestamp/g)).toHaveLength(1);
  });

  test("a glob names recordings, but a folder does not", async () => {
    const { analyze, media } = await openAnalyze({ "calls/a.mp3": RECORDING, "calls/notes.txt": "Notes." });
    expect((await analyze({ paths: ["calls"] })).text).toContain("Left out (binary): calls/a.mp3");
    await analyze({ paths: ["calls/*.mp3"] });
    expect(media()).toMatchObject([{ inlineData: { mimeType: "audio/mp3" } }]);
  });

  test("a time range cuts video and audio, and a model that cannot cut audio says so", async () => {
    const { analyze, media, prompt } = await openAnalyze({ "a.mp4": RECORDING, "b.mp3": RECORDING });
    const { details } = await analyze({ paths: ["a.mp4", "b.mp3", VIDEO], start: "1:30", end: 3723 });
    const cut = { startOffset: "90s", endOffset: "3723s" };
    expect(media().map(({ videoMetadata }) => videoMetadata)).toEqual([cut, undefined, cut]);
    expect(media().map(({ audioMetadata }) => audioMetadata)).toEqual([undefined, cut, undefined]);
    expect(prompt()).toContain("from 01:30 to 1:02:03");
    expect(details.warnings).toEqual([]);
    const old = await analyze({ paths: ["b.mp3"], start: "1:30", model: "2.5-flash-lite" });
    expect(old.details.warnings).toEqual([expect.stringContaining("b.mp3 was billed whole")]);
  });

  test("another range or a changed file is not answered from the cache", async () => {
    const { analyze, resize } = await openAnalyze({ "a.mp4": RECORDING });
    const isCached = async (args = {}) => Boolean((await analyze({ paths: ["a.mp4"], ...args })).details.cache);
    expect([await isCached(), await isCached(), await isCached({ end: "10" })]).toEqual([false, true, false]);
    resize("a.mp4", 100);
    expect(await isCached()).toBe(false);
  });

  test("files that fit one by one but not together are uploaded, once for a question and its follow-up", async () => {
    const { analyze, resize, media, api } = await openAnalyze({ "a.wav": RECORDING, "b.wav": RECORDING });
    for (const name of ["a.wav", "b.wav"]) resize(name, 11 * MIB);
    const { responseId } = (await analyze({ paths: ["a.wav", "b.wav"] })).details;
    expect((await analyze({ followUp: responseId, instructions: "Who spoke first?" })).details.status).toBe("ok");
    expect(media().map(({ fileData }) => fileData.fileUri.split("/").at(-1))).toEqual(["file1", "file2"]);
    expect([api.requests.length, api.files.uploads.length]).toEqual([2, 2]);
  });

  test("a large PDF is uploaded, and a file past Google's limit is refused before anything is sent", async () => {
    const { analyze, resize, api } = await openAnalyze({ "a.pdf": "%PDF-1.7\n", "a.mp4": RECORDING });
    resize("a.mp4", 2048 * MIB + 1);
    expect((await analyze({ paths: ["a.mp4"] })).text).toContain("larger than 2 GiB");
    resize("a.pdf", 50 * MIB + 1);
    expect((await analyze({ paths: ["a.pdf"] })).text).toContain("larger than 50 MiB");
    resize("a.pdf", 21 * MIB);
    expect((await analyze({ paths: ["a.pdf"] })).details.status).toBe("ok");
    expect(api.files.uploads).toMatchObject([{ mimeType: "application/pdf", received: 21 * MIB }]);
  });

  test("Vertex takes YouTube and small files, and names the key for a large one", async () => {
    const { analyze, resize, api } = await openAnalyze({ "a.mp4": RECORDING }, { signIn: "vertex" });
    expect((await analyze({ paths: ["a.mp4", VIDEO], start: "5" })).details.status).toBe("ok");
    resize("a.mp4", 21 * MIB);
    expect((await analyze({ paths: ["a.mp4"] })).text).toMatch(/Vertex has no Files API.*GEMINI_API_KEY/);
    expect(api.requests.map(({ endpoint }) => endpoint)).toEqual(["vertex"]);
  });

  test("a time is read as people write it, and never guessed", () => {
    const times = {
      "90": 90,
      " 90s ": 90,
      "01:30": 90,
      "90:00": 5400,
      "1:02:03.5": 3723.5,
      "1H 2m3s": 3723,
      "2m": 120,
    };
    for (const [start, seconds] of Object.entries(times)) expect(timeRangeOf({ start }).start, start).toBe(seconds);
    for (const start of ["-5", "1:75", "1:5", "1:75:00", "1h30", "1,5", "1e3", "soon", "1:2:3:4"]) {
      expect(() => timeRangeOf({ start }), start).toThrow("start must be a time");
    }
    for (const range of [{ start: "2:00", end: "1:00" }, { end: "0" }])
      expect(() => timeRangeOf(range)).toThrow("after start");
    expect(timeRangeOf({ start: "0:00", end: "" })).toBeUndefined();
  });
});

describe("YouTube", () => {
  test("each form of address is the same video, and needs no permission to read files", async () => {
    const { use, media } = await openAnalyze({});
    for (const address of [
      "https://youtu.be/harbour_001?si=sharer&t=5",
      "http://m.youtube.com/watch?list=PL1&v=harbour_001",
      "HTTPS://WWW.YouTube.com/shorts/harbour_001/",
      "https://www.youtube-nocookie.com/embed/harbour_001",
    ]) {
      expect((await use("gemini_analyze", { paths: [address], bypassCache: true })).details.status).toBe("ok");
      expect(media()).toEqual([{ fileData: { mimeType: "video/mp4", fileUri: VIDEO } }]);
    }
  });

  test("what is not one public video is refused, and the account stays in use", async () => {
    const { analyze, api, use } = await openAnalyze({});
    for (const path of ["playlist?list=PL1", "@channel", "watch?v=short", "embed/videoseries?list=PL1"]) {
      expect((await analyze({ paths: [`https://www.youtube.com/${path}`] })).text).toContain("is not one video");
    }
    expect((await analyze({ paths: ["https://youtube.com.example/watch?v=harbour_001"] })).text).toContain(
      "web address",
    );
    expect(api.requests).toEqual([]);
    api.files.privateVideos.push("harbour_001");
    expect((await analyze({ paths: [VIDEO] })).text).toContain("Check that it is public");
    expect((await use("gemini_status", {})).details.status).toBe("ok");
  });
});

describe("Office files", () => {
  test("go as text that keeps tables, accepted changes, notes, dates and every sheet", async () => {
    const names = ["contract.docx", "plan.pptx", "fees.xlsx"];
    const { analyze, prompt, media } = await openAnalyze(Object.fromEntries(names.map((name) => [name, sample(name)])));
    expect((await analyze({ paths: names })).details).toMatchObject({ status: "ok", warnings: [] });
    expect(media()).toEqual([]);
    for (const text of [
      "The Liegegebühr is €49 a month.",
      "| Power |  | yes |\n| Water | yes |  |",
      "Harbour plan\n\n[Speaker's notes: Mention the dredging.]\n\n## Slide 2\n\nTwelve new berths",
      "| A1 | 2026-03-01 | 49 | 25% |",
      "| 4 | Total |  | 100 |",
      "港の料金",
    ]) {
      expect(prompt()).toContain(text);
    }
  });

  test.each([
    ["cut.docx", sample("contract.docx").subarray(0, 4000), "cannot be converted to text"],
    ["empty.docx", sample("empty.docx"), "has no text"],
  ])("%s is refused with its reason", async (name, bytes, reason) => {
    const { analyze, api } = await openAnalyze({ [name]: bytes });
    expect((await analyze({ paths: [name] })).text).toContain(`${name} ${reason}`);
    expect(api.requests).toEqual([]);
  });

  test("a text file is text, whatever its name", async () => {
    const { analyze, prompt } = await openAnalyze({ "README.doc": "Plain words.", "clip.mp4": "A pointer." });
    await analyze({ paths: ["README.doc", "clip.mp4"] });
    expect(prompt()).toMatch(/Plain words.*A pointer/s);
  });
});
