// Lays files out for Gemini.
import { digestOf } from "../core/digest.ts";
import type { RequestPart } from "../core/media.ts";

/** One file, or one diff, with its label. */
export interface Block {
  /** The same for the same file with the same contents, however it was named or numbered. */
  identity: unknown;
  text?: string;
  media?: RequestPart[];
}

/** The texts make one part, so that thousands of files cost no more than one to send. */
export function packed(blocks: Block[]): RequestPart[] {
  const texts = blocks.flatMap(({ text }) => text ?? []);
  const media = blocks.flatMap(({ media = [] }) => media);
  return texts.length > 0 ? [{ type: "text", text: texts.join("\n\n") }, ...media] : media;
}

export const keyOf = ({ identity }: Block): string => digestOf(identity);

/** The blocks whose keys are not among those that a conversation holds already. */
export const notYetSent = (blocks: Block[], sent: ReadonlySet<string> | undefined): Block[] =>
  sent?.size ? blocks.filter((block) => !sent.has(keyOf(block))) : blocks;
