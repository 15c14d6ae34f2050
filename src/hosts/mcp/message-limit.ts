// The SDK's transport closes on a message that is too long for its buffer, so such a message must never reach it.

import { Transform } from "node:stream";
import { MEBIBYTE } from "../../core/numbers.ts";

/** Room for 20 MiB of files as base64, and the rest of a call. */
export const MAX_MESSAGE_BYTES = 32 * MEBIBYTE;

const NEWLINE = 0x0a;
const EDGE_BYTES = 1024;

const SCALAR = String.raw`(?:"(?:[^"\\]|\\.)*"|[\w.+-]+)`;
const MEMBER = String.raw`\s*"\w+"\s*:\s*${SCALAR}\s*`;
const ID = String.raw`\s*"id"\s*:\s*("[^"\\\p{Cc}]*"|-?\d+)\s*`;
/** A request's one long member is `params`, so its id is among the short ones at its start or at its end. */
const ID_AT_START = new RegExp(String.raw`^\s*\{(?:${MEMBER},)*${ID},`, "u");
const ID_AT_END = new RegExp(String.raw`,${ID}(?:,${MEMBER})*\}\s*$`, "u");

type RequestId = string | number;

/** Passes on whole lines. One that is too long is dropped as it arrives, and `refuse` gets its id, if it has one. */
export function limitMessages(refuse: (id?: RequestId) => void): Transform {
  let pieces: Buffer[] = [];
  let size = 0;
  /** The start of a line that is being dropped. `pieces` then holds only its end. */
  let start: string | undefined;

  const add = (piece: Buffer): void => {
    pieces.push(piece);
    size += piece.length;
    if (size <= MAX_MESSAGE_BYTES) return;
    const held = Buffer.concat(pieces);
    start ??= held.toString("utf8", 0, EDGE_BYTES);
    pieces = [held.subarray(-EDGE_BYTES)];
  };

  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      let from = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
        add(chunk.subarray(from, end + 1));
        const line = Buffer.concat(pieces);
        if (start === undefined) this.push(line);
        else refuse(idIn(start, line.toString()));
        [pieces, size, start, from] = [[], 0, undefined, end + 1];
      }
      add(chunk.subarray(from));
      done();
    },
  });
}

function idIn(start: string, end: string): RequestId | undefined {
  const [, id] = ID_AT_START.exec(start) ?? ID_AT_END.exec(end) ?? [];
  return id?.startsWith('"') ? id.slice(1, -1) : id === undefined ? undefined : Number(id);
}
