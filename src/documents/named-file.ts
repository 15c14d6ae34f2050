// Reads a file or an address that the caller named. What a folder's listing would leave out is an error here.

import { readFile, stat } from "node:fs/promises";
import { messageOf } from "../core/failure.ts";
import { ToolError } from "../core/tool-error.ts";
import { MAX_INPUT_BYTES, tooLarge } from "../core/window.ts";
import { decodeText } from "../runtime/decode.ts";
import type { FileContext } from "../workspace/files/context.ts";
import { readHead } from "../workspace/files/disk.ts";
import { fileRefusal, type InputFile, textFile } from "../workspace/files/file.ts";
import type { Input } from "../workspace/files/input.ts";
import { mediaTypeNamedBy } from "./media-type.ts";
import { readByKind } from "./readers.ts";

export async function readAddress(context: FileContext, path: string, range: Input["range"]): Promise<InputFile> {
  const file = await readByKind(context, { path, head: Buffer.alloc(0), range });
  if (!file) throw fileRefusal(path, "is a web address. Read it with gemini_read.");
  return file;
}

export async function readNamedFile(context: FileContext, input: Omit<Required<Input>, "head">): Promise<InputFile> {
  const { path, realPath } = input;
  try {
    const stats = await stat(realPath);
    if (!stats.isFile()) throw fileRefusal(path, "is not a regular file.");
    const head = readHead(realPath);
    return (await readByKind(context, { ...input, head })) ?? (await readText(path, realPath, head, stats.size));
  } catch (error) {
    const isSystemError = !(error instanceof ToolError) && "syscall" in Object(error);
    throw isSystemError ? fileRefusal(path, `cannot be read: ${messageOf(error)}`) : error;
  }
}

async function readText(path: string, realPath: string, head: Buffer, size: number): Promise<InputFile> {
  const namedType = mediaTypeNamedBy(path);
  if (namedType && size > 0) {
    throw fileRefusal(path, `is named as ${namedType}, but does not start as one does. If it is text, rename it.`);
  }
  const isTooLarge = size > MAX_INPUT_BYTES;
  const decoded = await decodeText(isTooLarge ? head : await readFile(realPath));
  if (!decoded)
    throw fileRefusal(
      path,
      "has NUL bytes or other binary data, so it is not text, and is of no other kind that Gemini reads.",
    );
  if (isTooLarge) throw tooLarge(size, [{ path, sizeBytes: size }]);
  return textFile(path, decoded, size);
}
