// Leaves in the tree what a person would see, once the page's scripts had run and its tabs had been opened.
import { type ChildNode, type Element, isComment, isTag } from "domhandler";
import { findAll } from "domutils";
import { measure, type Size } from "./sizes.ts";
import { ancestorsOf, first, matching, outermost, remove, setChildren, type Test, textOf } from "./tree.ts";

const NOT_TEXT = new Set(
  "audio canvas datalist embed head iframe noembed noframes object script select style svg template title video".split(
    " ",
  ),
);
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
  for (const script of outermost(root, ({ name }) => name === "script")) {
    for (const [, one, other] of textOf(script).matchAll(STREAMED_PAIR)) {
      const part = parts.get(one) ?? parts.get(other);
      const placeholder = placeholders.get(one) ?? placeholders.get(other);
      if (part && placeholder) fill(placeholder, part);
    }
  }
  for (const part of parts.values()) delete part.attribs.hidden;
}

function fill(placeholder: Element, part: Element): void {
  const { parent } = placeholder;
  if (!parent || !isTag(parent)) return;
  const start = parent.children.indexOf(placeholder);
  if (start < 0) return;
  const end = /B:[\da-f]+$/.test(placeholder.attribs.id ?? "") ? endOfFallback(parent.children, start) : start + 1;
  const { children } = part;
  setChildren(part, []);
  setChildren(parent, [...parent.children.slice(0, start), ...children, ...parent.children.slice(end)]);
}

/** What shows while a part loads runs up to the comment `/$` that closes its boundary. */
function endOfFallback(siblings: ChildNode[], start: number): number {
  let depth = 1;
  const end = siblings.findIndex((node, index) => {
    if (index > start && isComment(node)) depth += node.data === "/$" ? -1 : Number(node.data.startsWith("$"));
    return depth === 0;
  });
  return end < 0 ? start + 1 : end;
}

/** `section` is the element that the address names, which a browser would show. */
export function removeUnseen(root: Element, section?: Element): void {
  remove(root, ({ name }) => NOT_TEXT.has(name));
  removeHidden(root, new Set(section && [section, ...ancestorsOf(section)]));
  chooseNoscript(root);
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
