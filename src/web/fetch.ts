import type { IncomingMessage } from "node:http";
import { addAbortSignal, pipeline, type Readable, type Transform } from "node:stream";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { withDeadline } from "../core/abort.ts";
import { messageOf } from "../core/failure.ts";
import { MEBIBYTE } from "../core/numbers.ts";
import { mayBeOfficeFile, mediaTypeOf } from "../documents/media-type.ts";
import { carriesCredential } from "../workspace/screen/addresses.ts";
import { type FetchTarget, guardedTarget } from "./guard.ts";
import { rawFileUrl, webUrl } from "./links.ts";
import type { FetchOptions } from "./network.ts";
import type { Location } from "./outcome.ts";
import { request } from "./request.ts";

const MAX_TEXT_MIB = 4;
/** For a PDF, an Office file or a picture. */
const MAX_FILE_MIB = 20;
const MAX_REDIRECTS = 5;
const DEADLINE_MS = 20_000;
const MAX_RETRY_AFTER_MS = 10_000;
const ERROR_BODY_DEADLINE_MS = 2000;
const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

export interface Download extends Location {
  contentType?: string;
  /** The body. It is joined in the converter process, since joining twenty at once would hold up Pi. */
  chunks: Uint8Array[];
  redirects: number;
}

export class FetchError extends Error {
  /** How far the fetch got. */
  readonly location: Location;

  /** The site's own words on the error. */
  readonly body?: string;

  constructor(message: string, location: Location, body?: string) {
    super(message);
    this.location = location;
    this.body = body;
  }
}

/**
 * Follows redirects, with the address guard at each. `referrer` is a page that itself redirects to `address`.
 * Unless it is cancelled, it fails with a `FetchError`.
 */
export async function download(
  options: FetchOptions,
  address: string,
  deadlineMs = DEADLINE_MS,
  referrer?: Download,
): Promise<Download> {
  const signal = withDeadline(options.signal, deadlineMs);
  let location: Location = { url: address, isPublic: false };
  let hasBeenPublic = referrer?.isPublic ?? true;
  let errorBody: string | undefined;
  try {
    let url = webUrl(address);
    for (let redirects = referrer ? referrer.redirects + 1 : 0; redirects <= MAX_REDIRECTS; redirects++) {
      if (!url) throw new Error("Only http and https addresses can be fetched.");
      // Checked first, since a GitHub link loses its password when it is rewritten.
      hasBeenPublic &&= !carriesCredential(url);
      url = rawFileUrl(url) ?? url;
      location = { url: url.href, isPublic: false };
      const target = await guardedTarget(options, url, signal);
      hasBeenPublic &&= target.isPublic;
      location.isPublic = hasBeenPublic;
      const response = await patientRequest(target, options.settings.fetchTrustProxy, signal);
      const { statusCode: status = 0, headers } = response;
      if (status >= 200 && status < 300) {
        return {
          ...location,
          redirects,
          contentType: headers["content-type"],
          chunks: await chunksOf(response, signal),
        };
      }
      if (status >= 400 || !headers.location) {
        location.status = status;
        errorBody = await errorBodyOf(response, signal);
        throw new Error(`${url.host} answered HTTP ${status}.`);
      }
      response.destroy();
      const { hash } = url;
      // Node reads headers as Latin-1, and sites send UTF-8.
      url = webUrl(Buffer.from(headers.location, "latin1").toString(), url);
      if (url) url.hash ||= hash;
    }
    throw new Error(`It redirects more than ${MAX_REDIRECTS} times.`);
  } catch (error) {
    options.signal?.throwIfAborted();
    if (signal.aborted) throw new FetchError(`It did not arrive within ${deadlineMs / 1000} s.`, location);
    // A host with several addresses fails with no message of its own.
    throw new FetchError(messageOf(error instanceof AggregateError ? error.errors[0] : error), location, errorBody);
  }
}

/** Asks once more if the site is busy, and says that it will not be for long. */
async function patientRequest(
  target: FetchTarget,
  trustsProxy: boolean,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const response = await request(target, trustsProxy, signal);
  const retryAfter = response.headers["retry-after"];
  if (!retryAfter || ![429, 503].includes(response.statusCode ?? 0)) return response;
  const waitMs = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  if (!(waitMs <= MAX_RETRY_AFTER_MS)) return response;
  response.destroy();
  await sleep(Math.max(waitMs, 0), undefined, { signal });
  return request(target, trustsProxy, signal);
}

/** An API says what was wrong in its body. A site's error page says no more than its status does. */
async function errorBodyOf(response: IncomingMessage, signal: AbortSignal): Promise<string | undefined> {
  const isFromApi = /^(?:text\/(?:plain|xml|markdown)|application\/(?!xhtml)[^;]*(?:json|xml))/i.test(
    response.headers["content-type"] ?? "",
  );
  const chunks = isFromApi
    ? await chunksOf(response, withDeadline(signal, ERROR_BODY_DEADLINE_MS)).catch(() => [])
    : [];
  response.destroy();
  return Buffer.concat(chunks).toString().trim() || undefined;
}

async function chunksOf(response: IncomingMessage, signal: AbortSignal): Promise<Buffer[]> {
  const decoder = DECODERS.get(response.headers["content-encoding"]?.toLowerCase() ?? "");
  const body: Readable = decoder ? pipeline(response, decoder(), () => {}) : response;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of addAbortSignal(signal, body)) {
    chunks.push(chunk);
    size += chunk.length;
    // On a fast network, Node would otherwise read megabytes from every socket in one turn of the event loop.
    await nextTurn();
    if (size <= MAX_TEXT_MIB * MEBIBYTE) continue;
    const head = Buffer.concat(chunks, 16);
    const limit = mediaTypeOf(head) || mayBeOfficeFile(head) ? MAX_FILE_MIB : MAX_TEXT_MIB;
    if (size > limit * MEBIBYTE) throw new Error(`It is larger than ${limit} MiB.`);
  }
  return chunks;
}
