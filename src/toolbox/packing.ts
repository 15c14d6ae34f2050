// Lays files out for Gemini.
import { digestOf } from "../core/digest.ts";
import type { RequestPart } from "../core/media.ts";

/** One file, or one diff, with its label. */
export interface FileBlock {
  /** The same for the same file with the same contents, however it was named or numbered. */
  identity: unknown;
  text?: string;
  media?: RequestPart[];
  /** For a changed file: the identity of the file itself, whether `text` shows all of it, and what to send beside it. */
  file?: { identity: unknown; isWhole: boolean; changesAlone: string };
}

/** The texts make one part, so that thousands of files cost no more than one to send. */
export function packed(blocks: FileBlock[]): RequestPart[] {
  const texts = blocks.flatMap(({ text }) => text ?? []);
  const media = blocks.flatMap(({ media = [] }) => media);
  return texts.length > 0 ? [{ type: "text", text: texts.join("\n\n") }, ...media] : media;
}

export const keysOf = ({ identity, file }: FileBlock): string[] =>
  [identity, ...(file?.isWhole ? [file.identity] : [])].map((each) => digestOf(each));

/** What a conversation lacks of the blocks, if it holds those with these keys. */
export function notYetSent(blocks: FileBlock[], sent: ReadonlySet<string> | undefined): FileBlock[] {
  if (!sent?.size) return blocks;
  return blocks
    .filter(({ identity }) => !sent.has(digestOf(identity)))
    .map((block) =>
      block.file && sent.has(digestOf(block.file.identity)) ? { ...block, text: block.file.changesAlone } : block,
    );
}
