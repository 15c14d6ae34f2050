// The Files API, which keeps an upload for two days, for the Google project that made it.

import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { File, GoogleGenAI } from "@google/genai";
import type { Credential } from "../../core/account.ts";
import { digestOf } from "../../core/digest.ts";
import { FailureError } from "../../core/failure.ts";
import type { MediaFile } from "../../core/media.ts";
import { formatMebibytes } from "../../core/numbers.ts";
import { clip, oneLine } from "../../core/text.ts";
import { HOUR_MS } from "../../core/time.ts";
import { openMediaFile } from "../../runtime/media-file.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { Store } from "../../runtime/store/store.ts";
import type { RouteCall } from "../route-backend.ts";
import { clientFor } from "./client.ts";
import { classifyThrown } from "./errors.ts";
import { ResumableUpload } from "./resumable-upload.ts";

const FACT_PREFIX = "upload:";
/** An upload this close to its end could expire while Gemini reads it. */
const EXPIRY_MARGIN_MS = HOUR_MS;
const FIRST_POLL_MS = 250;
const LONGEST_POLL_MS = 5000;
/** The waits after each fault at one place in the file. */
const RESUME_WAITS_MS = [0, 500, 2000, 5000];

/** What is remembered of an upload. It holds nothing of the file, not even its name. */
interface Upload {
  name: string;
  expiresAt: number;
}

/** Sends each file once for each credential, however many calls and processes use it. */
export class Uploads {
  readonly #runtime: Runtime;
  /** By the name of their fact. A parallel call for the same file waits for the one under way. */
  readonly #sending = new Map<string, Promise<string>>();
  /** These were cut or cancelled. The next call for the file goes on with them. */
  readonly #unfinished = new Map<string, ResumableUpload>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** The address under which Gemini can read the file, once Google has it ready. */
  async uriOf(media: MediaFile, credential: Credential, routeCall: RouteCall): Promise<string> {
    const fact = FACT_PREFIX + digestOf([credential.id, media.path, media.sizeBytes, media.modifiedMs]);
    // If that call is cancelled or fails, this one sends the rest itself.
    while (this.#sending.has(fact)) await Promise.allSettled([this.#sending.get(fact)]);
    const sending = this.#persevere(fact, media, credential, routeCall);
    this.#sending.set(fact, sending);
    return sending.finally(() => this.#sending.delete(fact));
  }

  /** Passing faults are outlasted here: failover would send the file again from its start, to another payer. */
  async #persevere(fact: string, media: MediaFile, credential: Credential, routeCall: RouteCall): Promise<string> {
    const client = await clientFor(credential);
    routeCall.startClock("uploading");
    const faultsAt = new Map<number | undefined, number>();
    for (;;) {
      try {
        const file =
          (await this.#find(fact, client, routeCall)) ?? (await this.#send(fact, media, credential, routeCall));
        return await whenActive(file, media, client, routeCall);
      } catch (error) {
        if (error instanceof FailureError) throw error;
        const { kind, cause, raw } = classifyThrown(error, this.#runtime.redactor());
        if (kind !== "transient") throw error;
        const received = this.#unfinished.get(fact)?.received;
        const faults = faultsAt.get(received) ?? 0;
        const waitMs = RESUME_WAITS_MS[faults];
        if (waitMs === undefined || routeCall.signal.aborted) {
          const message = `The upload of ${media.path} stopped. ${routeCall.signal.aborted ? "It ran out of time." : cause} Try again.`;
          throw new FailureError({ kind: "invalid", code: "media", message, raw });
        }
        faultsAt.set(received, faults + 1);
        await sleep(waitMs, undefined, { signal: routeCall.signal }).catch(() => {});
      }
    }
  }

  async #find(fact: string, client: GoogleGenAI, { signal }: RouteCall): Promise<File | undefined> {
    const upload = this.#runtime.store.get<Upload>(fact);
    if (!upload || upload.expiresAt - EXPIRY_MARGIN_MS < Date.now()) return undefined;
    const file = await client.files.get({ name: upload.name, config: { abortSignal: signal } }).catch((error) => {
      // Google answers 403 for a file that is gone. If the key is at fault instead, the new upload will say so.
      if (error.status !== 403 && error.status !== 404) throw error;
    });
    return file && file.state !== "FAILED" ? file : undefined;
  }

  async #send(fact: string, media: MediaFile, credential: Credential, routeCall: RouteCall): Promise<File> {
    const { path, mimeType, sizeBytes } = media;
    const bytes = await openMediaFile(media);
    const upload = this.#unfinished.get(fact) ?? new ResumableUpload(bytes, mimeType, credential);
    this.#unfinished.set(fact, upload);
    const file = await upload.send(routeCall.signal, () => {
      const percent = Math.floor((100 * upload.received) / sizeBytes);
      routeCall.progress(`Uploading ${basename(path)}: ${percent}% of ${formatMebibytes(sizeBytes)}`);
      // The deadline is for each chunk, so that a slow connection can finish.
      routeCall.startClock("uploading");
    });
    this.#unfinished.delete(fact);
    this.#runtime.store.set(fact, {
      name: file.name ?? "",
      expiresAt: Date.parse(file.expirationTime ?? "") || 0,
    } satisfies Upload);
    return file;
  }
}

async function whenActive(
  uploaded: File,
  { path }: MediaFile,
  client: GoogleGenAI,
  routeCall: RouteCall,
): Promise<string> {
  const { signal } = routeCall;
  let file = uploaded;
  for (let waitMs = FIRST_POLL_MS; file.state === "PROCESSING"; waitMs = Math.min(2 * waitMs, LONGEST_POLL_MS)) {
    routeCall.progress(`Google is processing ${basename(path)}`);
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
