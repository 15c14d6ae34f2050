// XML as a stream of small trees, so that a part of any size is read in little memory.
import { SaxesParser } from "saxes";

/** Names have no prefix, which each program is free to choose. */
export interface Element {
  name: string;
  attributes: Attributes;
  children: (Element | string)[];
}

export type Attributes = Record<string, string | undefined>;

export interface Visitor {
  /** By name. Each gets an element whole, unless it lies within another that is being gathered. */
  whole: Record<string, (element: Element) => void>;
  /** Called at the start of each element that is not gathered. */
  onOpen?(name: string, attributes: Attributes): void;
}

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

function withLocalNames(written: Record<string, string>): Attributes {
  const attributes: Attributes = written;
  // Of `id` and `r:id`, the second stays. It is the one that leads to another part.
  for (const name in written) if (name.includes(":")) attributes[localName(name)] = written[name];
  return attributes;
}

export async function scanXml(chunks: AsyncIterable<string>, { whole, onOpen }: Visitor): Promise<void> {
  const parser = new SaxesParser({ position: false, xmlns: false } as const);
  const open: Element[] = [];
  const addText = (text: string): unknown => open.at(-1)?.children.push(text);
  parser.on("opentag", (tag) => {
    const element = { name: localName(tag.name), attributes: withLocalNames(tag.attributes), children: [] };
    if (open.length === 0 && !Object.hasOwn(whole, element.name)) return onOpen?.(element.name, element.attributes);
    open.at(-1)?.children.push(element);
    open.push(element);
  });
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("closetag", () => {
    const element = open.pop();
    if (element && open.length === 0) whole[element.name]?.(element);
  });
  for await (const chunk of chunks) parser.write(chunk);
  parser.close();
}

export const elementsIn = (parent: Element | undefined): Element[] =>
  parent?.children.filter((node) => typeof node !== "string") ?? [];

/** The element at the end of a path of names. */
export function child(parent: Element | undefined, ...path: string[]): Element | undefined {
  let found = parent;
  for (const name of path)
    found = found?.children.find((node): node is Element => typeof node !== "string" && node.name === name);
  return found;
}

/** The outermost elements of these names, at any depth. */
export function findAll(parent: Element | undefined, ...names: string[]): Element[] {
  const found: Element[] = [];
  const visit = (node: Element | string): void => {
    if (typeof node === "string") return;
    if (names.includes(node.name)) found.push(node);
    else node.children.forEach(visit);
  };
  parent?.children.forEach(visit);
  return found;
}

export const textIn = (node: Element | string | undefined): string =>
  typeof node === "string" ? node : (node?.children.map(textIn).join("") ?? "");

/** Office keeps most settings as `<name val="…"/>`. */
export const setting = (parent: Element | undefined, ...path: string[]): string | undefined =>
  child(parent, ...path)?.attributes.val;

export const isTrue = (value: string | undefined): boolean => value === "1" || value === "true" || value === "on";
