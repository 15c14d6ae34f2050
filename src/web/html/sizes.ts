// How much text each part of a page holds. Sizes are in bytes, so that a Chinese sentence weighs about as an English one.
import { type Element, isTag, isText } from "domhandler";
import { isBlock } from "./tree.ts";

/** Menus, labels and buttons are shorter than this. */
const MIN_SENTENCE_BYTES = 60;

export interface Size {
  text: number;
  /** The part of `text` that is in links. */
  linked: number;
  /** The part of `text` that is in sentences, code and tables, and not in links. */
  prose: number;
}

export const NO_SIZE: Readonly<Size> = { text: 0, linked: 0, prose: 0 };

export type SizeOf = (element: Element) => Size;

/** Measures the tree as it is now. */
export function measure(root: Element): SizeOf {
  const sizes = new Map<Element, Size>();
  /** `loose` is unlinked text that no block has counted yet. */
  const visit = (element: Element, isInLink: boolean): Size & { loose: number } => {
    const size = { text: 0, linked: 0, prose: 0, loose: 0 };
    for (const child of element.children) {
      if (isText(child)) {
        const bytes = Buffer.byteLength(child.data.trim().replace(/\s{2,}/g, " "));
        size.text += bytes;
        if (isInLink) size.linked += bytes;
        else size.loose += bytes;
      } else if (isTag(child)) {
        const inner = visit(child, isInLink || (child.name === "a" && "href" in child.attribs));
        size.text += inner.text;
        size.linked += inner.linked;
        size.prose += inner.prose;
        size.loose += inner.loose;
      }
    }
    if (isBlock(element)) {
      if (size.loose >= MIN_SENTENCE_BYTES || element.name === "pre" || element.name === "td") size.prose += size.loose;
      size.loose = 0;
    }
    sizes.set(element, size);
    return size;
  };
  visit(root, false);
  return (element) => sizes.get(element) ?? NO_SIZE;
}
