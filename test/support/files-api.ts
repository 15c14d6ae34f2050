// The stand-in's Files API, and what it refuses in a request's media. None of this was run against Google. The shapes are
// from Google's SDK and documentation, and the wordings from public reports, apart from those that are marked.
import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer, json } from "node:stream/consumers";
import type { ApiRequest } from "./api-request.ts";
import type { Refusal } from "./api-rules.ts";

const LIFETIME_MS = 48 * 3_600_000;
const MAX_FILE_BYTES = 2 * 1024 ** 3;
const CHUNK_GRANULARITY = 8 * 1024 * 1024;
const RECORDING_TYPES = [
  ...["wav", "mp3", "mpeg", "aiff", "aac", "ogg", "flac", "m4a", "opus", "webm"].map((name) => `audio/${name}`),
  ...["mp4", "mpeg", "mpg", "mov", "avi", "x-flv", "webm", "wmv", "3gpp"].map((name) => `video/${name}`),
];

/** The stand-in keeps a file's digest and not its bytes, so that it can take a gigabyte. */
export interface StoredFile {
  id: string;
  key: string;
  mimeType: string;
  sizeBytes: number;
  received: number;
  /** Present once the last chunk has arrived. */
  sha256?: string;
  state: "PROCESSING" | "ACTIVE" | "FAILED";
  polls: number;
  expiresAt: number;
}

const noSuchFile = (id: string): Refusal => ({
  code: 403,
  message: `You do not have permission to access the File ${id} or it may not exist.`,
});
/** The wordings given through this are not confirmed. */
const invalid = (message: string): Refusal => ({ code: 400, message });

export class FilesApi {
  /** Every upload that was started, finished or not. */
  readonly uploads: StoredFile[] = [];
  /** How often a file must be asked for before its processing ends, and how that ends. */
  processing: { polls: number; ending: StoredFile["state"] } = { polls: 1, ending: "ACTIVE" };
  lifetimeMs = LIFETIME_MS;
  /** Runs before each request of an upload is answered. It can hold the answer up, or refuse. */
  onUpload?: (file: StoredFile) => Promise<Refusal | undefined> | Refusal | undefined;
  /** Whether the connection is to be cut, and the chunk that came on it lost. */
  cutsChunk?: (file: StoredFile) => boolean;
  bytesSent = 0;
  privateVideos: string[] = [];
  readonly #hashes = new Map<StoredFile, ReturnType<typeof createHash>>();

  static serves = (path = ""): boolean => /^\/(upload\/)?v1(beta)?\/files\b/.test(path);

  /** Answers a request to the Files API, unless it returns the refusal to answer with. */
  async serve(request: IncomingMessage, response: ServerResponse): Promise<Refusal | undefined> {
    const url = new URL(request.url, `http://${request.headers.host}`);
    const key = String(request.headers["x-goog-api-key"]);
    const answer = (body: object, headers = {}) =>
      void response.writeHead(200, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    if (request.method === "GET") {
      const id = url.pathname.split("/").at(-1);
      const file = this.#find(id, key);
      if (file && ++file.polls >= this.processing.polls && file.state === "PROCESSING") {
        file.state = this.processing.ending;
      }
      return file ? answer(resourceOf(file, url.origin)) : noSuchFile(id);
    }
    if (request.headers["x-goog-upload-command"] === "start") {
      const file = await this.#start(request, key);
      if (file.sizeBytes > MAX_FILE_BYTES) return invalid("Media is too large.");
      const headers = { "x-goog-upload-url": `${url.href}?upload_id=${file.id}`, "x-goog-upload-status": "active" };
      return (await this.onUpload?.(file)) ?? answer({}, headers);
    }
    const file = this.uploads.find(({ id }) => id === url.searchParams.get("upload_id"));
    if (!file) return { code: 404, message: "Not Found" };
    if (request.headers["x-goog-upload-command"] !== "query") {
      const refusal = (await this.#receive(request, file)) ?? (await this.onUpload?.(file));
      if (refusal) return refusal;
    }
    const received = { "x-goog-upload-size-received": String(file.received) };
    if (!file.sha256) return answer({}, { ...received, "x-goog-upload-status": "active" });
    return answer({ file: resourceOf(file, url.origin) }, { ...received, "x-goog-upload-status": "final" });
  }

  /** Why Google would refuse the media in a request to a model, if it would. */
  refusalOf(request: ApiRequest): Refusal | undefined {
    const parts = (request.body.contents ?? []).flatMap(({ parts = [] }) => parts);
    return parts.map((part) => this.#partRefusal(part, request)).find(Boolean);
  }

  #partRefusal(
    { inlineData, fileData, videoMetadata, audioMetadata },
    { key, endpoint }: ApiRequest,
  ): Refusal | undefined {
    const mimeType: string = (inlineData ?? fileData)?.mimeType ?? "";
    const isUnknownRecording = /^(audio|video)\//.test(mimeType) && !RECORDING_TYPES.includes(mimeType);
    if (isUnknownRecording || /officedocument|msword|ms-(excel|powerpoint)/.test(mimeType)) {
      return { code: 400, message: `Unsupported MIME type: ${mimeType}` };
    }
    if (videoMetadata && mimeType.startsWith("audio/")) return invalid("Video metadata is only for video data.");
    const range = videoMetadata ?? audioMetadata;
    const offsets = [range?.startOffset, range?.endOffset].filter((offset) => offset !== undefined);
    if (offsets.some((offset) => !/^\d+(\.\d{1,9})?s$/.test(offset))) return invalid("Illegal duration format.");
    if (!fileData) return undefined;
    if (endpoint === "vertex" && !mimeType) return invalid("It must have a mimeType parameter in fileData.");
    const video = /^https:\/\/www\.youtube\.com\/watch\?v=([\w-]{11})$/.exec(fileData.fileUri)?.[1];
    // Not confirmed for a private video: it is what Google's APIs commonly say.
    if (this.privateVideos.includes(video)) return { code: 403, message: "The caller does not have permission" };
    if (video) return undefined;
    const id = /\/v1beta\/files\/(\w+)$/.exec(fileData.fileUri)?.[1];
    if (!id || endpoint !== "gemini-api") return invalid(`Unsupported file uri: ${fileData.fileUri}`);
    const file = this.#find(id, key);
    if (!file) return noSuchFile(id);
    return file.state === "ACTIVE" ? undefined : invalid(`The File ${id} is not in an ACTIVE state.`);
  }

  #find(id: string, key: string): StoredFile | undefined {
    return this.uploads.find(
      (file) => file.id === id && file.key === key && file.sha256 && file.expiresAt > Date.now(),
    );
  }

  async #start(request: IncomingMessage, key: string): Promise<StoredFile> {
    await json(request);
    const file: StoredFile = {
      id: `file${this.uploads.length + 1}`,
      key,
      mimeType: String(request.headers["x-goog-upload-header-content-type"]),
      sizeBytes: Number(request.headers["x-goog-upload-header-content-length"]),
      received: 0,
      state: this.processing.polls > 0 ? "PROCESSING" : this.processing.ending,
      polls: 0,
      expiresAt: Date.now() + this.lifetimeMs,
    };
    this.uploads.push(file);
    this.#hashes.set(file, createHash("sha256"));
    return file;
  }

  async #receive(request: IncomingMessage, file: StoredFile): Promise<Refusal | undefined> {
    if (Number(request.headers["x-goog-upload-offset"]) !== file.received) return invalid("The offset is wrong.");
    const bytes = await buffer(request);
    this.bytesSent += bytes.length;
    if (this.cutsChunk?.(file)) throw new Error("The connection is cut.");
    this.#hashes.get(file).update(bytes);
    file.received += bytes.length;
    if (!request.headers["x-goog-upload-command"].includes("finalize")) {
      return file.received % CHUNK_GRANULARITY === 0 ? undefined : invalid("The chunk is not a multiple of 8 MiB.");
    }
    if (file.received !== file.sizeBytes) return invalid("The upload is not of the size that was declared.");
    file.sha256 = this.#hashes.get(file).digest("hex");
  }
}

const resourceOf = ({ id, mimeType, sizeBytes, state, expiresAt }: StoredFile, origin: string) => ({
  name: `files/${id}`,
  uri: `${origin}/v1beta/files/${id}`,
  mimeType,
  sizeBytes: String(sizeBytes),
  expirationTime: new Date(expiresAt).toISOString(),
  state,
  source: "UPLOADED",
  error: state === "FAILED" ? { code: 3, message: "The file failed to be processed." } : undefined,
});
