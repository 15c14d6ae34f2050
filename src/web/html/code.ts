// Reduces each block of code to a `<pre>` of its exact text, whatever a highlighter made of it.
import { type ChildNode, type Element, isTag, isText } from "domhandler";
import { ancestorsOf, elementOf, first, isBlock, matching, outermost, rewrite, type Test, textOf } from "./tree.ts";

const isCodeBlock = matching(
  "pre",
  "code[style*='white-space: pre' i]:has(br, div)",
  "code:has(> div + div)",
  "code:has(br):not(:is(td, th, a, h1, h2, h3, h4, h5, h6) code)",
  // As an editor puts code on the clipboard.
  "div[style*='white-space: pre' i][style*=monospace i]:has(br, div)",
);
const isLineNumber = matching("a[href^='#']", "[aria-hidden=true]", "[style*='user-select' i]");
const isCode: Test = ({ name }) => name === "code";
const isControl = matching("button", "script", "style", "svg", "template", "[hidden]", "[role=tooltip]");
const GUTTER = /(?:^|[\s_-])(?:line-?(?:no|num|number)s?|ln|lnt|gutter)(?:[\s_-]|$)/i;
const LINE = /(?:^|\s)(?:line|(?:code|token|cm|ec)[-_]line)(?:\s|$)/;
/** Verse has lines too, so they are code only where a class says so. */
const LISTING = /code|fragment|highlight|cm-content/i;
const LANGUAGE = /(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?)([\w+#-]+)/;
const NO_LANGUAGE = /^(?:default|none|text|plain|plaintext|undefined)$/;

export function normalizeCode(root: Element): void {
  rewrite(root, (element) => {
    const blockOf = (code: string, source: Element): Element =>
      elementOf("pre", code, { id: element.attribs.id ?? "", lang: languageOf(source) });
    if (isCodeBlock(element)) return versionsIn(element).map((version) => blockOf(codeIn([version]), version));
    const lines = linesIn(element);
    if (lines.length > 0) {
      const used = new Set<ChildNode>(lines);
      return [blockOf(codeIn(lines), element), ...element.children.filter((child) => !used.has(child))];
    }
    const code = codeBesideLineNumbers(element);
    return code === undefined ? undefined : [blockOf(code, element)];
  });
}

/** One block can hold an example in several languages or dialects, of which a switch shows one. */
function versionsIn(block: Element): Element[] {
  const versions = block.children.filter(isTag).filter(isCode);
  const kinds = new Set(versions.map(({ attribs }) => attribs.class ?? ""));
  const areVersions = kinds.size > 1 && [...kinds].every((names) => LANGUAGE.test(names));
  return areVersions ? versions : [block];
}

/** The lines of a listing that has no `<pre>`, and a `<div>` for each line. A group of lines can fold. */
function linesIn(listing: Element): Element[] {
  if (!LISTING.test(listing.attribs.class ?? "")) return [];
  const parts = listing.children.filter(isTag);
  const [opening] = parts;
  if (!opening || !isLineOfCode(opening) || !textOf(opening).trim()) return [];
  return parts.filter((part) => isLineOfCode(part) || first(part, isLineOfCode));
}

const isLineOfCode: Test = ({ name, attribs }) => name === "div" && LINE.test(attribs.class ?? "");
const isOnlyNumbers = (node: ChildNode): boolean => /^[\d\s]*$/.test(textOf(node));
const isGutter: Test = (element) => GUTTER.test(element.attribs.class ?? "") && isOnlyNumbers(element);

const hasTextBeside = (block: Element, parent: Element): boolean =>
  parent.children.some((child) =>
    isTag(child) ? child !== block && !isControl(child) && hasTextBeside(block, child) : textOf(child).trim(),
  );

/** A table whose first column numbers the lines: all of them in one row, or one in each. */
function codeBesideLineNumbers(table: Element): string | undefined {
  if (table.name !== "table") return undefined;
  const rows = outermost(table, ({ name }) => name === "tr").map((row) => row.children.filter(isTag));
  const isListing = rows.every(([numbers, code, ...others]) => {
    if (!numbers || !code || others.length > 0 || !isOnlyNumbers(numbers)) return false;
    const block = first(code, isCodeBlock);
    if (block && hasTextBeside(block, code)) return false;
    const isNamed = /line-?n|gutter/i.test(numbers.attribs.class ?? "") || /code/i.test(code.attribs.class ?? "");
    return isNamed || (rows.length === 1 && block !== undefined);
  });
  if (rows.length === 0 || !isListing) return undefined;
  const cells = rows.flatMap(([, cell]) => cell ?? []);
  return codeIn(cells.map((cell) => first(cell, isCodeBlock) ?? cell));
}

/** A word in a block or a link beside the `<code>`, such as the language's name or "Run". Among loose text it is code. */
function labelsIn(block: Element): Element[] {
  if (!first(block, isCode) || hasLooseText(block)) return [];
  const beside = outermost(block, (element) => isCode(element) || !first(element, isCode));
  return beside.filter(
    (element) => (isBlock(element) || element.name === "a") && /^[\w+#. -]{1,20}$/.test(textOf(element).trim()),
  );
}

const hasLooseText: Test = ({ children }) => children.some((child) => isText(child) && child.data.trim());

function codeIn(blocks: Element[]): string {
  const labels = new Set(blocks.flatMap(labelsIn));
  const pieces: string[] = [];
  /** Whether an element has just ended a line, which a line break straight after it does not end again. */
  let hasEndedLine = false;
  const isAtLineStart = (): boolean => pieces.at(-1)?.endsWith("\n") ?? true;
  const write = (text: string): void => {
    const piece = hasEndedLine ? text.replace(/^\n/, "") : text;
    if (text) hasEndedLine = false;
    if (piece) pieces.push(piece);
  };
  const visit = (node: ChildNode): void => {
    if (isText(node)) write(node.data);
    if (!isTag(node) || isControl(node) || isGutter(node) || labels.has(node)) return;
    if (isAtLineStart() && isLineNumber(node) && /^\s*\d+\s*$/.test(textOf(node))) return;
    if (node.name === "br") write("\n");
    const isLine = isBlock(node) || LINE.test(node.attribs.class ?? "");
    if (isBlock(node) && !isAtLineStart()) pieces.push("\n");
    if (isLine) hasEndedLine = false;
    const before = pieces.length;
    node.children.forEach(visit);
    const isBlankLine = pieces.length === before && (LINE.test(node.attribs.class ?? "") || !first(node, isBlock));
    if (!isLine || (isAtLineStart() && !isBlankLine)) return;
    pieces.push("\n");
    hasEndedLine = true;
  };
  blocks.forEach(visit);
  return pieces.join("").replaceAll("\u00a0", " ").replaceAll("\u200b", "").replace(/^\n+/, "").trimEnd();
}

function languageOf(block: Element): string {
  const named = [first(block, isCode), block, ...ancestorsOf(block).slice(0, 2)].map((element) => {
    const { class: names = "", "data-language": language, "data-lang": lang } = element?.attribs ?? {};
    return language ?? lang ?? LANGUAGE.exec(names)?.[1];
  });
  return named.find((name) => name && /^[\w+#-]+$/.test(name) && !NO_LANGUAGE.test(name)) ?? "";
}
