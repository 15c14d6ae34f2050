// The Files API, which keeps an upload for two days, for the Google project that made it.
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { File, GoogleGenAI } from "@google/genai";
import type { Credential } from "../../core/account.ts";
import { digestOf } from "../../core/digest.ts";
import { FailureError } from "../../core/failure.ts";
import { formatMebibytes, type MediaFile } from "../../core/media.ts";
import { clip, oneLine } from "../../core/text.ts";
import { HOUR_MS } from "../../core/time.ts";
import type { Job } from "../../core/tool-request.ts";
import { openMediaFile } from "../../runtime/media-file.ts";
import type { Store } from "../../runtime/store.ts";
import { clientFor } from "./client.ts";

const FACT_PREFIX = "upload:";
/** An upload this close to its end could expire while Gemini reads it. */
const EXPIRY_MARGIN_MS = HOUR_MS;
const FIRST_POLL_MS = 250;
const LONGEST_POLL_MS = 5000;

/** What is remembered of an upload. It holds nothing of the file, not even its name. */
interface Upload {
  name: string;
  expiresAt: number;
}

/** Sends each file once for each credential, however many calls and processes use it. */
export class Uploads {
  readonly #store: Store;
  /** By the name of their fact. A parallel call for the same file waits for the one under way. */
  readonly #sending = new Map<string, Promise<File>>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** The address under which Gemini can read the file, once Google has it ready. */
  async uriOf(media: MediaFile, credential: Credential, job: Job): Promise<string> {
    const fact = FACT_PREFIX + digestOf([credential.id, media.path, media.sizeBytes, media.modifiedMs]);
    const client = await clientFor(credential);
    // If that call is cancelled or fails, this one sends the file itself.
    while (this.#sending.has(fact)) await Promise.allSettled([this.#sending.get(fact)]);
    job.startClock();
    const sending = this.#find(fact, client, job).then((found) => found ?? this.#send(fact, media, credential, job));
    this.#sending.set(fact, sending);
    const file = await sending.finally(() => this.#sending.delete(fact));
    return whenActive(file, media, client, job);
  }

  async #find(fact: string, client: GoogleGenAI, { signal }: Job): Promise<File | undefined> {
    const upload = this.#store.get<Upload>(fact);
    if (!upload || upload.expiresAt - EXPIRY_MARGIN_MS < Date.now()) return undefined;
    const file = await client.files.get({ name: upload.name, config: { abortSignal: signal } }).catch((error) => {
      // Google answers 403 for a file that is gone. If the key is at fault instead, the new upload will say so.
      if (error.status !== 403 && error.status !== 404) throw error;
    });
    return file && file.state !== "FAILED" ? file : undefined;
  }

  async #send(fact: string, media: MediaFile, credential: Credential, job: Job): Promise<File> {
    const client = await clientFor(credential, uploadFetch(media, job));
    // Given a path, the client puts the file's name in a header, which fails for a name outside Latin-1.
    const file = await client.files.upload({ file: await openMediaFile(media), config: { mimeType: media.mimeType } });
    const upload: Upload = { name: file.name ?? "", expiresAt: Date.parse(file.expirationTime ?? "") || 0 };
    this.#store.set(fact, upload);
    return file;
  }
}

/** @google/genai 3.6.1 neither reports an upload's progress nor passes its abort signal on, so its `fetch` does both. */
function uploadFetch({ path, sizeBytes }: MediaFile, job: Job): typeof fetch {
  return (url, init) => {
    const offset = Number(new Headers(init?.headers).get("x-goog-upload-offset"));
    const percent = Math.floor((100 * offset) / sizeBytes);
    job.progress(`Uploading ${basename(path)}: ${percent}% of ${formatMebibytes(sizeBytes)}`);
    // The deadline is for each chunk, so that a slow connection can finish.
    job.startClock();
    // To be able to follow a redirect, Node keeps a second copy of each chunk.
    return fetch(url, { ...init, signal: job.signal, redirect: "error", window: null });
  };
}

async function whenActive(uploaded: File, { path }: MediaFile, client: GoogleGenAI, job: Job): Promise<string> {
  const { signal } = job;
  let file = uploaded;
  for (let waitMs = FIRST_POLL_MS; file.state === "PROCESSING"; waitMs = Math.min(2 * waitMs, LONGEST_POLL_MS)) {
    job.progress(`Google is processing ${basename(path)}`);
    await sleep(waitMs, undefined, { signal });
    file = await client.files.get({ name: file.name ?? "", config: { abortSignal: signal } });
  }
  if (file.state === "ACTIVE" && file.uri) return file.uri;
  const reason = clip(oneLine(file.error?.message ?? "it gave no reason"), 300).replace(/\.$/, "");
  const message = `Google could not process ${path} (${reason}). Check that the file opens, or convert it.`;
  throw new FailureError({ kind: "invalid", code: "media", message });
}

export function sweepUploads(store: Store, now: number): void {
  for (const fact of store.names(FACT_PREFIX)) {
    if ((store.get<Upload>(fact)?.expiresAt ?? 0) < now) store.delete(fact);
  }
}
