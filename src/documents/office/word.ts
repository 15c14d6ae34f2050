import { type Archive, targetOfId, targetOfKind } from "./archive.ts";
import { firstAlternative, type References, referencesOf, shapeText } from "./drawing.ts";
import { equation } from "./equation.ts";
import {
  type Blocks,
  checkBox,
  comment,
  heading,
  joinSpans,
  lines,
  link,
  listItem,
  marked,
  type Span,
  table,
} from "./markdown.ts";
import { isOn, WordStyles } from "./word-styles.ts";
import { child, type Element, elementsIn, findAll, setting, textIn } from "./xml.ts";

/** The body, a header, the footnotes and so on are each a part of their own. */
interface Context {
  styles: WordStyles;
  references: References;
  /** By id. */
  comments: Map<string | undefined, string>;
  paragraph?: Element;
}

const BLOCKS = ["p", "tbl", "altChunk", "AlternateContent"];
const MAX_TABLE_COLUMNS = 63;
/** Wingdings has boxes and ticks at these codes. */
const WINGDINGS: Record<string, string> = {
  "6F": "☐",
  "71": "☐",
  A8: "☐",
  "78": "☒",
  FD: "☒",
  FE: "☑",
  FB: "✗",
  FC: "✓",
};

export async function readDocument(archive: Archive, part: string, blocks: Blocks): Promise<void> {
  const references = await referencesOf(archive, part);
  const styles = new WordStyles(
    await archive.elements(targetOfKind(references.relationships, "styles"), "style"),
    await archive.elements(targetOfKind(references.relationships, "numbering"), "num", "abstractNum"),
  );
  const context: Context = { styles, references, comments: new Map() };
  /** Each element of this name in the parts of this kind, with its text. */
  const entriesOf = async (kind: string, name: string) => {
    const entries: { id?: string; author?: string; type?: string; text: string }[] = [];
    for (const { target } of references.relationships.filter((relationship) => relationship.kind === kind)) {
      const own = { ...context, references: await referencesOf(archive, target) };
      for (const entry of await archive.elements(target, name))
        entries.push({ ...entry.attributes, text: textOfBlocks(entry, own) });
    }
    return entries;
  };

  for (const { id, author, text } of await entriesOf("comments", "comment"))
    context.comments.set(id, comment(author, text));
  blocks.add(...new Set((await entriesOf("header", "hdr")).map(({ text }) => marked("Header", text))));
  const add = (block: Element): void => blocks.add(blockText(block, context));
  await archive.scan(part, { whole: Object.fromEntries(BLOCKS.map((name) => [name, add])) });
  blocks.add(...new Set((await entriesOf("footer", "ftr")).map(({ text }) => marked("Footer", text))));
  for (const name of ["footnote", "endnote"]) {
    for (const { id, text } of await entriesOf(`${name}s`, name))
      blocks.add(text.trim() && `${noteLabel(name, id)}: ${text.trim()}`);
  }
}

const noteLabel = (name: string, id: string | undefined): string => `[^${name.startsWith("end") ? "e" : ""}${id}]`;

const textOfBlocks = (parent: Element, context: Context): string =>
  lines(findAll(parent, ...BLOCKS).map((block) => blockText(block, context)));

function blockText(block: Element, context: Context): string {
  if (block.name === "tbl") return tableText(block, context);
  if (block.name === "altChunk") return "[An embedded document, which is not read]";
  if (block.name === "AlternateContent") return firstAlternative(block, (one) => textOfBlocks(one, context));
  const text = inlineText(block, { ...context, paragraph: block });
  if (!text && child(block, "pPr", "rPr", "del")) return "";
  const item = context.styles.nextItem(block);
  const level = context.styles.headingLevelOf(block);
  if (level) return heading(level, listItem(0, item?.label ?? "", text));
  return item ? listItem(item.depth, item.label, text) : text;
}

function tableText(block: Element, context: Context): string {
  const blanks = (count: number): string[] => Array(Math.min(Math.max(count || 0, 0), MAX_TABLE_COLUMNS)).fill("");
  const rows = findAll(block, "tr").filter((row) => !child(row, "trPr", "del"));
  return table(
    rows.map((row) => [
      ...blanks(Number(setting(row, "trPr", "gridBefore"))),
      ...findAll(row, "tc").flatMap((cell) => [
        textOfBlocks(cell, context),
        ...blanks(Number(setting(cell, "tcPr", "gridSpan")) - 1),
      ]),
    ]),
  );
}

const spansIn = (parent: Element, context: Context): Span[] =>
  elementsIn(parent).flatMap((element) => spansOf(element, context));

const inlineText = (parent: Element, context: Context): string => joinSpans(spansIn(parent, context));

function spansOf(element: Element, context: Context): Span[] {
  if (element.name !== "r") {
    const text = ownTextOf(element, context);
    return text === undefined ? spansIn(element, context) : [{ text }];
  }
  const look = context.styles.lookOf(element, context.paragraph);
  // The mark of a note or a comment has a style of its own, which says nothing about the text.
  const isMark = elementsIn(element).some(({ name }) => name.endsWith("Reference"));
  return [{ text: inlineText(element, context), look: isMark ? undefined : look }];
}

/** It is undefined for an element that only holds others. */
function ownTextOf(element: Element, context: Context): string | undefined {
  const { name, attributes } = element;
  switch (name) {
    case "t":
      return textIn(element);
    // Tracked changes are read as if accepted.
    case "del":
    case "moveFrom":
    case "pPr":
    case "sdtPr":
      return "";
    case "tab":
    case "ptab":
      return "\t";
    case "br":
    case "cr":
      return "\n";
    case "noBreakHyphen":
      return "-";
    case "sym":
      return (
        (attributes.font === "Wingdings" && WINGDINGS[attributes.char?.slice(-2).toUpperCase() ?? ""]) || "[Symbol]"
      );
    case "checkBox":
      return `${checkBox(isOn(child(element, "checked") ?? child(element, "default")))} `;
    case "ddList":
      return findAll(element, "listEntry")[Number(setting(element, "result") ?? 0)]?.attributes.val;
    case "hyperlink":
      return link(inlineText(element, context), targetOfId(context.references.relationships, attributes.id));
    case "instrText":
      return /^\s*HYPERLINK "([^"]+)"/.exec(textIn(element))?.[1]?.replace(/.+/, "<$&> ");
    case "rt":
      return `(${inlineText(element, context)})`;
    case "oMath":
      return equation(element);
    case "footnoteReference":
    case "endnoteReference":
      return noteLabel(name, attributes.id);
    case "commentReference":
      return ` ${context.comments.get(attributes.id) ?? ""}`;
    case "txbxContent":
      return marked("Text box", textOfBlocks(element, context));
    case "textpath":
      return marked("WordArt", attributes.string ?? "");
    case "docPr":
      return marked("Picture", attributes.descr ?? "");
    case "chart":
    case "relIds":
      return shapeText(element, context.references);
    case "AlternateContent":
      return firstAlternative(element, (one) => inlineText(one, context));
    default:
      return undefined;
  }
}
