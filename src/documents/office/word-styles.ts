// What a Word paragraph takes from its style and its list: whether it is a heading, and its number.
import type { Look } from "./markdown.ts";
import { numeral } from "./numerals.ts";
import { child, type Element, elementsIn, findAll, isTrue, setting } from "./xml.ts";

const FIRST_NUMERALS: Record<string, string> = { lowerLetter: "a", upperLetter: "A", lowerRoman: "i", upperRoman: "I" };
const LEVELS = 9;

/** A switch that is named without a value is on. */
export const isOn = (element: Element | undefined): boolean => isTrue(element && (element.attributes.val ?? "1"));

const byAttribute = (elements: Element[], name: string): Map<string | undefined, Element> =>
  new Map(elements.filter(({ attributes }) => attributes[name]).map((element) => [element.attributes[name], element]));

export class WordStyles {
  readonly #styles: Map<string | undefined, Element>;
  readonly #lists: Map<string | undefined, Element>;
  readonly #definitions: Map<string | undefined, Element>;
  /** The count at each level. Lists of one definition go on from each other. */
  readonly #counts = new Map<Element, number[]>();
  /** The levels whose own start has been applied. */
  readonly #restarted = new Set<Element>();

  constructor(styles: Element[], numbering: Element[]) {
    this.#styles = byAttribute(styles, "styleId");
    this.#lists = byAttribute(numbering, "numId");
    this.#definitions = byAttribute(numbering, "abstractNumId");
  }

  headingLevelOf(paragraph: Element): number | undefined {
    const names = this.#ancestry(setting(paragraph, "pPr", "pStyle")).map((style) => setting(style, "name") ?? "");
    const named = names.map((name) => /^(?:title|heading (\d))$/i.exec(name)).find(Boolean);
    const outline = this.#paragraphSetting(paragraph, "outlineLvl");
    if (outline === undefined) return named ? Number(named[1] ?? 1) : undefined;
    return Number(outline) < LEVELS ? Number(outline) + 1 : undefined;
  }

  lookOf(run: Element, paragraph: Element | undefined): Look {
    const own = [run, ...this.#ancestry(setting(run, "rPr", "rStyle"))];
    const all = [...own, ...this.#ancestry(setting(paragraph, "pPr", "pStyle"))];
    const find = (holders: Element[], name: string) => holders.map((one) => child(one, "rPr", name)).find(Boolean);
    const position = find(own, "vertAlign")?.attributes.val;
    return {
      // A style that makes a whole paragraph bold stresses nothing in it.
      bold: isOn(find(own, "b")),
      italic: isOn(find(own, "i")),
      struck: isOn(find(all, "strike")) || isOn(find(all, "dstrike")),
      hidden: isOn(find(all, "vanish")),
      raised: position === "superscript",
      lowered: position === "subscript",
    };
  }

  /** Counts the paragraph as the next of its list, if it is in one. */
  nextItem(paragraph: Element): { depth: number; label: string } | undefined {
    const list = this.#lists.get(this.#paragraphSetting(paragraph, "numPr", "numId"));
    const definition = this.#definitionOf(list);
    const depth = Number(this.#paragraphSetting(paragraph, "numPr", "ilvl") ?? 0);
    if (!definition || !(depth >= 0 && depth < LEVELS)) return undefined;
    const at = (parent: Element | undefined, level: number) =>
      elementsIn(parent).find(({ attributes }) => attributes.ilvl === String(level));
    const levelAt = (level: number) => child(at(list, level), "lvl") ?? at(definition, level);
    const startAt = (level: number) =>
      Number(setting(at(list, level), "startOverride") ?? setting(levelAt(level), "start") ?? 1);

    const counts = this.#counts.get(definition)?.slice(0, depth + 1) ?? [];
    const restart = child(at(list, depth), "startOverride");
    if (restart && !this.#restarted.has(restart)) counts.length = depth;
    if (restart) this.#restarted.add(restart);
    counts[depth] = (counts[depth] ?? startAt(depth) - 1) + 1;
    for (let level = 0; level < depth; level++) counts[level] ??= startAt(level);
    this.#counts.set(definition, counts);

    if (setting(levelAt(depth), "numFmt") === "bullet") return { depth, label: "-" };
    const label = setting(levelAt(depth), "lvlText")?.replace(/%(\d)/g, (_, place: string) => {
      const level = Number(place) - 1;
      const format = isOn(child(levelAt(depth), "isLgl")) ? "" : (setting(levelAt(level), "numFmt") ?? "");
      return format === "none" ? "" : numeral(counts[level] ?? startAt(level), FIRST_NUMERALS[format]);
    });
    return label ? { depth, label } : undefined;
  }

  /** A definition may only name a list style, which has the real one. */
  #definitionOf(list: Element | undefined): Element | undefined {
    const named = this.#definitions.get(setting(list, "abstractNumId"));
    const [linked] = findAll(this.#styles.get(setting(named, "numStyleLink")), "numId");
    return this.#definitions.get(setting(this.#lists.get(linked?.attributes.val), "abstractNumId")) ?? named;
  }

  #paragraphSetting(paragraph: Element, ...path: string[]): string | undefined {
    const holders = [paragraph, ...this.#ancestry(setting(paragraph, "pPr", "pStyle"))];
    return holders.map((holder) => setting(holder, "pPr", ...path)).find(Boolean);
  }

  /** A style, and then those that it is based on. */
  #ancestry(id: string | undefined): Element[] {
    const chain: Element[] = [];
    let style = this.#styles.get(id);
    while (style && !chain.includes(style)) {
      chain.push(style);
      style = this.#styles.get(setting(style, "basedOn"));
    }
    return chain;
  }
}
