// Leaves in the tree what a person would see, once the page's scripts had run and its tabs had been opened.
import { type ChildNode, type Element, isComment, isTag } from "domhandler";
import { findAll } from "domutils";
import { measure, type Size } from "./sizes.ts";
import {
  ancestorsOf,
  elementOf,
  first,
  MAX_DEPTH,
  matching,
  outermost,
  remove,
  rewrite,
  setChildren,
  type Test,
  textOf,
} from "./tree.ts";

const NOT_TEXT = new Set(
  "audio canvas datalist embed head iframe noembed noframes object script select style svg template title video".split(
    " ",
  ),
);
const MIN_LABELS = 3;
const isMarkedHidden = matching("[hidden]:not([hidden=until-found])", "[aria-hidden=true]", "dialog:not([open])");
const HIDING_STYLE = /(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)/i;
const FOR_SCREEN_READERS = /(?:^|\s)(?:sr-only|visually-?hidden|screen-?reader(?:-text|-only)?)(?:\s|$)/i;
/** How React says that a streamed part takes a placeholder's place: `$RC("B:0","S:0")` or `$RS("S:1","P:1")`. */
const STREAMED_PAIR = /\$R[CRS]\("([^"]+)","([^"]+)"/g;

const isHidden: Test = (element) =>
  isMarkedHidden(element) ||
  HIDING_STYLE.test(element.attribs.style ?? "") ||
  FOR_SCREEN_READERS.test(element.attribs.class ?? "");

/** React sends the slow parts of a page last and hidden, each with a script that moves it to its place. */
export function placeStreamedParts(root: Element): void {
  const isPart: Test = ({ attribs }) => /S:[\da-f]+$/.test(attribs.id ?? "");
  const parts = new Map(outermost(root, isPart).map((part) => [part.attribs.id, part]));
  if (parts.size === 0) return;
  const placeholders = new Map(findAll(({ name }) => name === "template", root).map((at) => [at.attribs.id, at]));
  const fillings = new Map<ChildNode, Element>();
  for (const script of outermost(root, ({ name }) => name === "script")) {
    for (const [, one, other] of textOf(script).matchAll(STREAMED_PAIR)) {
      const part = parts.get(one) ?? parts.get(other);
      const placeholder = placeholders.get(one) ?? placeholders.get(other);
      if (part && placeholder) fillings.set(placeholder, part);
    }
  }
  setChildren(root, takeFilled(root, fillings, 0));
  for (const part of parts.values()) delete part.attribs.hidden;
}

/** Moves the children of `parent` to `nodes`, with each part's in its placeholder's place. */
function takeFilled(parent: Element, fillings: Map<ChildNode, Element>, depth: number, nodes: ChildNode[] = []) {
  const { children } = parent;
  // At once, so that no part can be put inside itself.
  setChildren(parent, []);
  /** For each open boundary that was filled, where its fallback starts. That runs up to the comment `/$`. */
  const boundaries: (number | undefined)[] = [];
  for (const child of children) {
    const part = depth < MAX_DEPTH ? fillings.get(child) : undefined;
    if (part) {
      takeFilled(part, fillings, depth + 1, nodes);
      if (isBoundary(child)) boundaries.splice(-1, 1, nodes.length);
      continue;
    }
    if (isTag(child)) setChildren(child, takeFilled(child, fillings, depth + 1));
    else if (isComment(child) && child.data === "/$") nodes.length = boundaries.pop() ?? nodes.length;
    else if (isComment(child) && child.data.startsWith("$")) boundaries.push(undefined);
    nodes.push(child);
  }
  return nodes;
}

const isBoundary = (placeholder: ChildNode): boolean =>
  isTag(placeholder) && /B:[\da-f]+$/.test(placeholder.attribs.id ?? "");

/** `section` is the element that the address names, which a browser would show. */
export function removeUnseen(root: Element, section?: Element): void {
  rewrite(root, (element) => (NOT_TEXT.has(element.name) ? labelsOf(element) : undefined));
  removeHidden(root, new Set(section && [section, ...ancestorsOf(section)]));
  chooseNoscript(root);
}

/** A diagram's words, as the description of a picture. An icon or a logo has fewer. */
function labelsOf(drawing: Element): Element[] {
  if (drawing.name !== "svg" || isHidden(drawing)) return [];
  const labels = outermost(drawing, ({ name }) => name === "text" || name === "foreignObject")
    .map((label) => textOf(label).trim())
    .filter((label) => /\p{L}/u.test(label));
  return labels.length < MIN_LABELS ? [] : [elementOf("img", "", { alt: `Drawing: ${labels.join(", ")}` })];
}

function removeHidden(root: Element, shown: Set<Element>): void {
  if (!first(root, isHidden)) return;
  const sizeOf = measure(root);
  const controls = findAll(({ attribs }) => "aria-controls" in attribs, root);
  const panelIds = new Set(controls.flatMap(({ attribs }) => attribs["aria-controls"]?.split(" ") ?? []));
  const opensOnClick: Test = ({ attribs }) => attribs.role === "tabpanel" || panelIds.has(attribs.id ?? "");
  // Some pages hide all of themselves until a script has run.
  const isThePage: Test = (element) => sizeOf(element).text > 0.8 * sizeOf(root).text;
  remove(root, (element) => isHidden(element) && !opensOnClick(element) && !isThePage(element) && !shown.has(element));
}

/** `<noscript>` is a plea to turn JavaScript on, unless it holds most of the text, as on some forums. */
function chooseNoscript(root: Element): void {
  const isNoscript: Test = ({ name }) => name === "noscript";
  if (!first(root, isNoscript)) return;
  const sizeOf = measure(root);
  const sizes = outermost(root, isNoscript).map(sizeOf);
  const holdsMost = (kind: keyof Size): boolean =>
    sizes.reduce((sum, size) => sum + size[kind], 0) > sizeOf(root)[kind] / 2;
  if (!holdsMost("text") && !holdsMost("prose")) remove(root, isNoscript);
}
