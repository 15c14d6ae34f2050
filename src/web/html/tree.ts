// A page as a tree, and the few ways in which the other files here walk and change it.
import { compile } from "css-select";
import { type AnyNode, type ChildNode, Comment, Element, isTag, isText, Text } from "domhandler";
import { type DefaultTreeAdapterTypes as Parsed, parse } from "parse5";

/** Anything deeper is flattened to its text, so that the tree can be walked by recursion. */
export const MAX_DEPTH = 256;

const BLOCKS = new Set(
  `address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure footer
  form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav noscript ol p pre section summary table tbody td tfoot th thead
  tr ul`.split(/\s+/),
);

export type Test = (element: Element) => boolean;

/** Nothing is cached, since the tree changes between one test and the next. */
export const matching = (...selectors: string[]): Test =>
  compile<AnyNode, Element>(selectors.join(","), { cacheResults: false });
export const isBlock: Test = ({ name }) => BLOCKS.has(name);
export const isHeading: Test = ({ name }) => /^h[1-6]$/.test(name);

/** The tree that a browser with no JavaScript would build, under one root. */
export function parseHtml(html: string): Element {
  const root = new Element("div", {});
  setChildren(root, copiesOf(parse(html, { scriptingEnabled: false }).childNodes, 0));
  return root;
}

function copiesOf(nodes: Parsed.ChildNode[], depth: number): ChildNode[] {
  return nodes.flatMap((node): ChildNode | [] => {
    if ("value" in node) return new Text(node.value);
    if ("data" in node) return new Comment(node.data);
    if (!("tagName" in node)) return [];
    const element = new Element(node.tagName, Object.fromEntries(node.attrs.map(({ name, value }) => [name, value])));
    setChildren(element, depth < MAX_DEPTH ? copiesOf(node.childNodes, depth + 1) : [new Text(flattened(node))]);
    return element;
  });
}

function flattened(root: Parsed.Element): string {
  const texts: string[] = [];
  const pending: Parsed.ChildNode[] = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if ("value" in node) texts.push(node.value);
    if (!("tagName" in node) || ["script", "style"].includes(node.tagName)) continue;
    for (const child of node.childNodes.toReversed()) pending.push(child);
  }
  return texts.join(" ");
}

export function setChildren(parent: Element, children: ChildNode[]): void {
  parent.children = children;
  children.forEach((child, index) => {
    child.parent = parent;
    child.prev = children[index - 1] ?? null;
    child.next = children[index + 1] ?? null;
  });
}

export function elementOf(name: string, text: string, attributes: Record<string, string> = {}): Element {
  const element = new Element(name, attributes);
  setChildren(element, [new Text(text)]);
  return element;
}

/** Replaces each element below `root` for which `replacement` gives nodes, and looks inside the others. */
export function rewrite(root: Element, replacement: (element: Element) => ChildNode[] | undefined): void {
  let replaced: Map<ChildNode, ChildNode[]> | undefined;
  for (const child of root.children) {
    if (!isTag(child)) continue;
    const nodes = replacement(child);
    if (nodes) replaced = (replaced ?? new Map()).set(child, nodes);
    else rewrite(child, replacement);
  }
  if (replaced)
    setChildren(
      root,
      root.children.flatMap((child) => replaced.get(child) ?? child),
    );
}

export const remove = (root: Element, test: Test): void => rewrite(root, (element) => (test(element) ? [] : undefined));

/** The elements below `root` that pass, without those inside another that does. */
export function outermost(root: Element, test: Test, found: Element[] = []): Element[] {
  for (const child of root.children) {
    if (!isTag(child)) continue;
    if (test(child)) found.push(child);
    else outermost(child, test, found);
  }
  return found;
}

export function first(root: Element, test: Test): Element | undefined {
  for (const child of root.children) {
    const found = isTag(child) && (test(child) ? child : first(child, test));
    if (found) return found;
  }
  return undefined;
}

/** The nearest first. */
export function ancestorsOf(node: ChildNode): Element[] {
  const ancestors: Element[] = [];
  for (let parent = node.parent; parent && isTag(parent); parent = parent.parent) ancestors.push(parent);
  return ancestors;
}

export function textOf(node: ChildNode): string {
  if (isTag(node)) return node.children.map(textOf).join("");
  return isText(node) ? node.data : "";
}
