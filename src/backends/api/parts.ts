// A request's content as the API takes it, and the errors that are about that content.

import type { Part } from "@google/genai";
import type { Credential } from "../../core/account.ts";
import type { Failure } from "../../core/failure.ts";
import { needsUpload, type RequestPart, type TimeRange } from "../../core/media.ts";
import { base64Of } from "../../runtime/media-file.ts";
import type { RouteCall } from "../route-backend.ts";
import type { Uploads } from "./uploads.ts";

/** Uploads the files that need it, one after another. */
export async function partsOf(routeCall: RouteCall, credential: Credential, uploads: Uploads): Promise<Part[]> {
  const { content } = routeCall.toolRequest;
  const isUploaded = needsUpload(content);
  const partOf = async (part: RequestPart): Promise<Part> => {
    switch (part.type) {
      case "text":
        return { text: part.text.toWellFormed() };
      case "image":
        return { inlineData: { mimeType: part.mimeType, data: part.data } };
      case "youtube":
        // Vertex requires a type.
        return { fileData: { mimeType: "video/mp4", fileUri: part.url }, ...cutTo(part.range, "video/mp4") };
      case "media-file": {
        const { mimeType, range } = part;
        const data = isUploaded
          ? { fileData: { mimeType, fileUri: await uploads.uriOf(part, credential, routeCall) } }
          : { inlineData: { mimeType, data: await base64Of(part) } };
        return { ...data, ...cutTo(range, mimeType) };
      }
    }
  };
  const parts: Part[] = [];
  for (const part of content) parts.push(await partOf(part));
  return parts;
}

function cutTo(range: TimeRange | undefined, mimeType: string): Part {
  if (!range) return {};
  const offset = (seconds?: number): string | undefined => (seconds === undefined ? undefined : `${seconds}s`);
  const offsets = { startOffset: offset(range.start), endOffset: offset(range.end) };
  return mimeType.startsWith("audio/") ? { audioMetadata: offsets } : { videoMetadata: offsets };
}

/** Google refuses these with the codes of a rejected key or a used-up quota, though the account is sound. */
export function asMediaFailure(failure: Failure, content: RequestPart[]): Failure {
  const { status, raw = "" } = failure;
  const blameMedia = (kind: Failure["kind"], message: string): Failure => ({ kind, code: "media", message, raw });
  if (status === 403 && /permission to access the File/.test(raw)) {
    // The next attempt finds the upload gone, and sends it again.
    return blameMedia("session-lost", "Google no longer has the uploaded file. Try again.");
  }
  if (status === 429 && /file_storage_bytes/.test(raw)) {
    return blameMedia("unfit", "The key's project has no room for more uploads. Each expires after two days.");
  }
  if (status === 403 && /caller does not have permission/.test(raw) && content.some(({ type }) => type === "youtube")) {
    return blameMedia("invalid", "Google may not open this YouTube video. Check that it is public.");
  }
  return failure;
}
