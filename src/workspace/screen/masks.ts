// The words that stand in for secrets.
import { createHmac, randomUUID } from "node:crypto";
import type { Store } from "../../runtime/store/store.ts";

const MASK = /MASKED_[A-Z\d_]{1,40}_[\da-f]{8}/g;
const SALT = "screen.salt";

export const holdsMask = (text: string): boolean => text.search(MASK) >= 0;

/**
 * A mask is one word, so that it survives translation and fits wherever its value did. A value always gets the same
 * one, so caches and follow-ups hold. The digest is salted, or a weak password could be guessed from it.
 */
export class Masks {
  readonly #store: Store;
  readonly #values = new Map<string, string>();
  #salt: string | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  for(kind: string, value: string): string {
    this.#salt ??= this.#storedSalt();
    const digest = createHmac("sha256", this.#salt).update(value).digest("hex").slice(0, 8);
    const mask = `MASKED_${kind.toUpperCase().replaceAll(" ", "_")}_${digest}`;
    this.#values.set(mask, value);
    return mask;
  }

  /** Puts back the values of the masks that were made here. */
  restore(text: string): string {
    return text.replace(MASK, (mask) => this.#values.get(mask) ?? mask);
  }

  #storedSalt(): string {
    const stored = this.#store.get(SALT);
    if (typeof stored === "string") return stored;
    const salt = randomUUID();
    this.#store.set(SALT, salt);
    return salt;
  }
}
