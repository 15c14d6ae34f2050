// Paragraphs, lists, tables and shapes, which every kind of OpenDocument file writes alike.
import {
  checkBox,
  comment,
  heading,
  joinSpans,
  type Look,
  lines,
  link,
  listItem,
  marked,
  requireRoom,
  type Span,
  table,
} from "./markdown.ts";
import { numeral } from "./numerals.ts";
import { child, type Element, elementsIn, findAll, isTrue, textIn } from "./xml.ts";

const BLOCKS = ["p", "h", "list", "table", "section", "annotation", "frame", "tracked-changes", "notes", "forms"];

export class OpenDocumentText {
  /** The text of each embedded formula and chart, by its folder. */
  readonly objects = new Map<string, string>();
  /** By kind and name. */
  readonly #styles = new Map<string, Element>();
  /** The count at each level, by the list's style. */
  readonly #counts = new Map<Element | undefined, number[]>();
  readonly #checkBoxes = new Map<string | undefined, string>();

  addStyles(styles: Element): void {
    for (const style of elementsIn(styles)) {
      this.#styles.set(style.name === "outline-style" ? style.name : `${style.name} ${style.attributes.name}`, style);
    }
  }

  /** A property of an element's style, or of the nearest that it is based on. */
  property({ attributes }: Element, name: string): string | undefined {
    const seen = new Set<Element>();
    let style = this.#styles.get(`style ${attributes["style-name"]}`);
    while (style && !seen.has(style)) {
      const value = elementsIn(style).find((properties) => name in properties.attributes)?.attributes[name];
      if (value) return value;
      seen.add(style);
      style = this.#styles.get(`style ${style.attributes["parent-style-name"]}`);
    }
    return undefined;
  }

  blocksIn(parent: Element | undefined): string {
    return lines(findAll(parent, ...BLOCKS).map((block) => this.block(block)));
  }

  /** For `Archive.scan`. */
  blockReaders(add: (text: string) => void): Record<string, (block: Element) => void> {
    return Object.fromEntries(BLOCKS.map((name) => [name, (block) => add(this.block(block))]));
  }

  block(block: Element): string {
    const { name, attributes } = block;
    switch (name) {
      case "p":
        return this.#inline(block, { hidden: this.#lookOf(block, {}).hidden });
      case "h":
        return this.#heading(block);
      case "list":
        return this.#list(block, 0);
      case "table":
        return table(findAll(block, "table-row").map((row) => elementsIn(row).flatMap((cell) => this.#cells(cell))));
      case "section":
        return attributes.display === "none" ? marked("Hidden", this.blocksIn(block)) : this.blocksIn(block);
      case "annotation":
        return comment(textIn(child(block, "creator")), this.blocksIn(block));
      case "frame":
        return lines([this.blocksIn(block), this.#figure(block)]);
      case "notes":
        return marked("Speaker's notes", this.blocksIn(block));
      case "forms":
        for (const { attributes: box } of findAll(block, "checkbox")) {
          this.#checkBoxes.set(box.id, `${checkBox(box["current-state"] === "checked")} ${box.label ?? ""}`);
        }
        return "";
      // Tracked changes are read as if accepted.
      default:
        return "";
    }
  }

  #figure(frame: Element): string {
    const object = this.objects.get(child(frame, "object")?.attributes.href?.replace(/^\.\/|\/$/g, "") ?? "");
    return object ?? marked("Picture", textIn(child(frame, "desc") ?? child(frame, "title")));
  }

  #cells(cell: Element): string[] {
    return Array(repeatsOf(cell, "number-columns-repeated")).fill(this.blocksIn(cell));
  }

  #heading(block: Element): string {
    const level = Number(block.attributes["outline-level"]) || 1;
    const label = this.#nextLabel(this.#styles.get("outline-style"), level - 1, block);
    return heading(level, listItem(0, label, this.#inline(block, {})));
  }

  #list(list: Element, depth: number, inherited?: Element): string {
    const { attributes } = list;
    const style = this.#styles.get(`list-style ${attributes["style-name"]}`) ?? inherited;
    if (depth === 0 && !isTrue(attributes["continue-numbering"]) && !attributes["continue-list"])
      this.#counts.delete(style);
    const items = elementsIn(list).flatMap((item) =>
      elementsIn(item).map((block, index) => {
        if (block.name === "list") return this.#list(block, depth + 1, style);
        if (block.name !== "p" || index > 0 || item.name !== "list-item") return this.block(block);
        return listItem(depth, this.#nextLabel(style, depth, item) || "-", this.block(block));
      }),
    );
    return lines(items);
  }

  /** It is empty at a level that has no numbers. */
  #nextLabel(style: Element | undefined, depth: number, item: Element): string {
    const levelAt = (at: number) =>
      elementsIn(style).find(({ attributes }) => attributes.level === `${at + 1}`)?.attributes;
    const level = levelAt(depth);
    if (!level?.["num-format"]) return "";
    const counts = Array.from({ length: depth + 1 }, (_, at) => this.#counts.get(style)?.[at] ?? 0);
    const next = counts[depth] ? counts[depth] + 1 : (level["start-value"] ?? 1);
    counts[depth] = Number(item.attributes["start-value"] ?? next);
    this.#counts.set(style, counts);
    const numerals = counts.map((count, at) => numeral(count || 1, levelAt(at)?.["num-format"]));
    const shown = numerals.slice(-Number(level["display-levels"] ?? 1)).join(".");
    return `${level["num-prefix"] ?? ""}${shown}${level["num-suffix"] ?? ""}`;
  }

  #lookOf(element: Element, outer: Look): Look {
    const position = this.property(element, "text-position") ?? "";
    return {
      bold: outer.bold || this.property(element, "font-weight") === "bold",
      italic: outer.italic || this.property(element, "font-style") === "italic",
      struck: outer.struck || (this.property(element, "text-line-through-style") ?? "none") !== "none",
      hidden: outer.hidden || this.property(element, "display") === "none",
      raised: /^(super|[1-9])/.test(position),
      lowered: /^(sub|-)/.test(position),
    };
  }

  #inline(parent: Element, look: Look): string {
    return joinSpans(this.#spans(parent, look));
  }

  #spans(parent: Element, look: Look): Span[] {
    return parent.children.flatMap((node) => {
      if (typeof node === "string") return { text: node.replace(/[ \t\r\n]+/g, " "), look };
      if (node.name === "s") return { text: " ".repeat(repeatsOf(node, "c")), look };
      const text = this.#ownTextOf(node, look);
      return text === undefined ? this.#spans(node, this.#lookOf(node, look)) : { text };
    });
  }

  /** It is undefined for an element that only holds others. */
  #ownTextOf(element: Element, look: Look): string | undefined {
    const { name, attributes } = element;
    if (name === "tab") return "\t";
    if (name === "line-break") return "\n";
    if (name === "a") return link(this.#inline(element, look), attributes.href);
    if (name === "annotation") return ` ${this.block(element)}`;
    if (name === "note") return marked("Footnote", this.blocksIn(element));
    if (name === "control") return this.#checkBoxes.get(attributes.control);
    if (name === "frame" || child(element, "p"))
      return marked("Text box", this.blocksIn(element)) + this.#figure(element);
    if (!attributes.type?.endsWith("FORMCHECKBOX")) return undefined;
    const state = elementsIn(element).find((parameter) => parameter.attributes.name === "Checkbox_Checked");
    return checkBox(isTrue(state?.attributes.value));
  }
}

export function repeatsOf({ attributes }: Element, name: string): number {
  const repeats = Number(attributes[name]) || 1;
  requireRoom(repeats);
  return repeats;
}
