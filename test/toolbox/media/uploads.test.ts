import { createHash, randomBytes } from "node:crypto";
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MAX_INLINE_BYTES, type MediaFile } from "../../../src/core/media.ts";
import { DAY_MS, HOUR_MS } from "../../../src/core/time.ts";
import type { ToolRequest } from "../../../src/core/tool-request.ts";
import { sweep } from "../../../src/features/upkeep/sweep.ts";
import { MODEL, openRoutes, rejection, runnerOn } from "../../routes/rig.ts";
import { runtimeOn, SLOW } from "../../support/fixtures.ts";
import { dailyQuota, refuse } from "../../support/gemini-api.ts";
import { type SandboxOptions, write } from "../../support/sandbox.ts";

const BYTES = randomBytes(MAX_INLINE_BYTES + 1);
const CHUNK = 8 * 1024 * 1024;
const SHA256 = createHash("sha256").update(BYTES).digest("hex");
const TWO_KEYS = { entries: ["one", "two"].map((name) => ({ name, env: { GEMINI_API_KEY: name } })) };

async function openUploads(options: SandboxOptions = {}) {
  const opened = await openRoutes({ ...options, settings: { routes: ["api"], ...options.settings } });
  const path = write(join(opened.box.project, "会議 1.mp4"), BYTES);
  const { files } = opened.api;
  files.processing.polls = 0;
  /** A request about the file as it is now. */
  const request = (): ToolRequest => {
    const { size: sizeBytes, mtimeMs: modifiedMs } = statSync(path);
    const file: MediaFile = { type: "media-file", path, mimeType: "video/mp4", sizeBytes, modifiedMs };
    return { kind: "answer", model: MODEL, content: [file, { type: "text", text: "What happens?" }] };
  };
  const isHealthy = async () =>
    (await opened.runner.status(MODEL)).every(({ cooldown, readiness }) => !cooldown && !readiness.gap);
  return { ...opened, path, files, request, isHealthy };
}

test("a large file goes whole through the Files API, with progress, and is used once it is active", async () => {
  const { run, request, files, api, progress } = await openUploads();
  files.processing.polls = 2;
  expect((await run(request())).text).toBe("Scripted answer.");
  expect(files.uploads).toMatchObject([{ sha256: SHA256, polls: 2 }]);
  expect(api.requests.map(({ body }) => body.contents[0].parts[0])).toEqual([
    { fileData: { mimeType: "video/mp4", fileUri: `${api.url}/v1beta/files/file1` } },
  ]);
  expect([...new Set(progress)].slice(0, 4)).toEqual([
    ...[0, 39, 79].map((percent) => `Uploading 会議 1.mp4: ${percent}% of 21 MiB`),
    "Google is processing 会議 1.mp4",
  ]);
});

test("an upload serves parallel calls and other processes, until the file changes", async () => {
  const { run, request, files, box, path } = await openUploads();
  await Promise.all([run(request()), run({ ...request(), thinking: "high" })]);
  await (await runnerOn(box)).run(request());
  expect(files.uploads).toHaveLength(1);

  const before = request();
  appendFileSync(path, "more");
  await run(request());
  expect(files.uploads).toHaveLength(2);
  files.uploads[0].expiresAt = 0;
  expect((await rejection(run(before))).message).toContain("has changed");
});

test("one that is gone, or about to expire, is sent again, and the account stays healthy", async () => {
  const { run, request, files, api, isHealthy } = await openUploads();
  await run(request());
  files.uploads[0].expiresAt = 0;
  files.lifetimeMs = HOUR_MS / 2;
  await run(request());
  await run(request());
  expect(files.uploads).toHaveLength(3);
  expect(api.requests.filter(({ refusal }) => refusal)).toEqual([]);

  // Each now expires between its upload and its use.
  files.lifetimeMs = 0;
  expect((await rejection(run(request()))).message).toContain("no longer has the uploaded file");
  expect(files.uploads).toHaveLength(5);
  expect(await isHealthy()).toBe(true);
});

test("after a failover, the next key gets an upload of its own", async () => {
  const script = ({ key }) => (key === "one" ? dailyQuota() : undefined);
  const { run, request, files } = await openUploads({ script, settings: { providers: { accounts: TWO_KEYS } } });
  expect((await run(request())).payer.account).toBe("two");
  expect(files.uploads.map(({ key }) => key)).toEqual(["one", "two"]);
});

test("cancelling stops the upload, and the next call sends only the rest", async () => {
  const { run, request, files, api } = await openUploads();
  const stop = new AbortController();
  files.onUpload = ({ received }) => void (received > 0 && stop.abort());
  expect((await rejection(run(request(), { signal: stop.signal }))).failure).toMatchObject({ kind: "cancelled" });
  expect(files.bytesSent).toBe(CHUNK);
  await run(request());
  expect([files.uploads.length, files.bytesSent]).toEqual([1, BYTES.length]);
  expect(api.requests).toHaveLength(1);
});

test("a call that is cancelled during processing leaves its upload for the next", async () => {
  const { run, request, files } = await openUploads();
  files.processing.polls = 1;
  const stop = new AbortController();
  const onProgress = (text: string) => text.includes("processing") && stop.abort();
  await rejection(run(request(), { signal: stop.signal, onProgress }));
  await run(request());
  expect(files.uploads).toHaveLength(1);
});

test("an upload resumes on the same key after a cut chunk, and after any chunk's answer is lost", async () => {
  const { run, request, files } = await openUploads({ settings: { providers: { accounts: TWO_KEYS } } });
  let cuts = 0;
  files.cutsChunk = ({ received }) => received === CHUNK && cuts++ === 0;
  files.onUpload = ({ received }) => (received > 0 ? { code: 503, message: "Unavailable." } : undefined);
  expect((await run(request())).payer.account).toBe("one");
  expect(files.uploads).toMatchObject([{ key: "one", sha256: SHA256 }]);
  expect(files.bytesSent).toBe(BYTES.length + CHUNK);
});

test(
  "an upload that keeps failing at one place is given up on its key, and the next call goes on with it",
  SLOW,
  async () => {
    const { run, request, files } = await openUploads({ settings: { providers: { accounts: TWO_KEYS } } });
    let cuts = 0;
    files.cutsChunk = ({ received }) => received === CHUNK && ++cuts <= 5;
    expect((await rejection(run(request()))).message).toMatch(/upload of .* stopped/);
    await run(request());
    expect(files.uploads).toMatchObject([{ key: "one", sha256: SHA256 }]);
  },
);

test("an upload that Google has forgotten starts again", async () => {
  const { run, request, files } = await openUploads();
  files.cutsChunk = (file) => file.id === "file1" && file.received > 0 && Boolean(Object.assign(file, { id: "gone" }));
  await run(request());
  expect(files.uploads.map(({ sha256 }) => sha256)).toEqual([undefined, SHA256]);
});

test("an upload that is never answered meets the deadline, and no other key is tried", async () => {
  const env = { PI_GEMINI_ACP_PROMPT_IDLE_TIMEOUT_MS: "100" };
  const { run, request, files, isHealthy } = await openUploads({
    env,
    settings: { providers: { accounts: TWO_KEYS } },
  });
  files.onUpload = () => new Promise(() => {});
  const { reasons } = await rejection(run(request()));
  expect(reasons).toMatchObject([{ account: "one", failure: { message: expect.stringContaining("ran out of time") } }]);
  expect(await isHealthy()).toBe(true);
});

test("a file that Google cannot process, or has no room for, is named as the fault", async () => {
  const { run, request, files, api, isHealthy } = await openUploads();
  files.processing = { polls: 1, ending: "FAILED" };
  expect((await rejection(run(request()))).message).toMatch(/could not process .*会議 1\.mp4 \(The file failed/);
  files.onUpload = () => ({ code: 429, message: "Quota exceeded for metric: file_storage_bytes" });
  expect((await rejection(run(request()))).message).toContain("no room for more uploads");
  expect(api.requests).toEqual([]);
  expect(await isHealthy()).toBe(true);
});

test("a key that Google rejects is still reported as that", async () => {
  const { run, request } = await openUploads({ script: () => refuse(403, "Requests from this referer are blocked.") });
  expect((await rejection(run(request()))).reasons[0].failure.kind).toBe("auth");
});

test("the sweep forgets an upload once it has expired", async () => {
  const { run, request, box } = await openUploads();
  await run(request());
  const runtime = runtimeOn(box);
  const rememberedAfter = async (days: number) => {
    await sweep(runtime, Date.now() + days * DAY_MS);
    return runtime.store.names("upload:").length;
  };
  expect([await rememberedAfter(1), await rememberedAfter(3)]).toEqual([1, 0]);
});
