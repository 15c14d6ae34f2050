// Google's resumable upload protocol. @google/genai 3.6.1 speaks it, but cannot resume, report progress or be cancelled.

import type { File } from "@google/genai";
import type { Credential } from "../../core/account.ts";
import { MEBIBYTE } from "../../core/numbers.ts";
import { serverOf } from "./endpoint.ts";

/** Google takes only multiples of this, apart from the last chunk. */
const CHUNK_BYTES = 8 * MEBIBYTE;
/** An upload that was left for days, or that Google gave up on. */
const GONE = [404, 410];

/** One file on its way to one project. Errors have Google's body as their message, and its `status`. */
export class ResumableUpload {
  readonly #bytes: Blob;
  readonly #mimeType: string;
  readonly #credential: Credential;
  #sessionUrl?: URL;
  /** How many bytes Google has confirmed. */
  received = 0;

  constructor(bytes: Blob, mimeType: string, credential: Credential) {
    this.#bytes = bytes;
    this.#mimeType = mimeType;
    this.#credential = credential;
  }

  /** Sends what Google does not have yet. After a rejection it can be called again. */
  async send(signal: AbortSignal, beforeChunk: () => void): Promise<File> {
    const { size } = this.#bytes;
    let response = await this.#query(signal);
    const url = this.#sessionUrl ?? (await this.#start(signal));
    while (response?.headers.get("x-goog-upload-status") !== "final") {
      if (this.received >= size) throw new Error("Google has the whole file, but did not finish the upload.");
      await response?.body?.cancel();
      beforeChunk();
      const end = Math.min(this.received + CHUNK_BYTES, size);
      const command = end === size ? "upload, finalize" : "upload";
      const headers = { "X-Goog-Upload-Command": command, "X-Goog-Upload-Offset": String(this.received) };
      response = await this.#post(url, headers, this.#bytes.slice(this.received, end), signal);
      this.received = end;
    }
    return ((await response.json()) as { file: File }).file;
  }

  /** Asks how much arrived, which after a cut only Google knows. */
  async #query(signal: AbortSignal): Promise<Response | undefined> {
    if (!this.#sessionUrl) return undefined;
    const response = await this.#post(this.#sessionUrl, { "X-Goog-Upload-Command": "query" }, "", signal).catch(
      (error) => (GONE.includes(error.status) ? undefined : Promise.reject(error)),
    );
    const isGone = !response || response.headers.get("x-goog-upload-status") === "cancelled";
    if (isGone) this.#sessionUrl = undefined;
    this.received = isGone ? 0 : Number(response.headers.get("x-goog-upload-size-received"));
    return response;
  }

  async #start(signal: AbortSignal): Promise<URL> {
    const { baseUrl, apiVersion } = serverOf(this.#credential);
    const headers = {
      "Content-Type": "application/json",
      "X-Goog-Upload-Protocol": "resumable",
      "X-Goog-Upload-Command": "start",
      "X-Goog-Upload-Header-Content-Length": String(this.#bytes.size),
      "X-Goog-Upload-Header-Content-Type": this.#mimeType,
    };
    const body = JSON.stringify({ file: { mimeType: this.#mimeType } });
    const response = await this.#post(new URL(`${baseUrl}/upload/${apiVersion}/files`), headers, body, signal);
    await response.body?.cancel();
    const named = URL.parse(response.headers.get("x-goog-upload-url") ?? "");
    if (!named) throw new Error("The endpoint gave no address for the upload.");
    // Through a relay the address can be Google's own, and the key goes only to its endpoint.
    this.#sessionUrl = new URL(new URL(baseUrl).origin + named.pathname + named.search);
    return this.#sessionUrl;
  }

  async #post(url: URL, headers: Record<string, string>, body: Blob | string, signal: AbortSignal): Promise<Response> {
    const { apiKey = "", headers: own } = this.#credential;
    const all = new Headers({ "x-goog-api-key": apiKey });
    for (const [name, value] of Object.entries({ ...own, ...headers })) all.set(name, value);
    // To be able to follow a redirect, Node keeps a second copy of each chunk.
    const response = await fetch(url, { method: "POST", headers: all, body, signal, redirect: "error", window: null });
    if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
    return response;
  }
}
