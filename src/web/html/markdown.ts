// Writes a tree as Markdown, block by block.
import { type ChildNode, type Element, isTag } from "domhandler";
import { type Context, fenceFor, inlineOf, linkTo } from "./inline.ts";
import { gridOf, isGrid } from "./tables.ts";
import { first, isBlock, isHeading, textOf } from "./tree.ts";

/** A line of prose that Markdown would take for a heading, a quotation, a list or a rule. */
const BLOCK_MARKUP = /^(?:(\d+)(?=[.)] )|(?=#{1,6} |>|[-+] |[-=]+$))/gm;
const LIST_ITEM = /^(?:-|\d+\.) /;

export const markdownOf = (element: Element, context: Context): string => blocksIn(element, context).join("\n\n");

function blocksIn(parent: Element, context: Context): string[] {
  const blocks: string[] = [];
  let line = "";
  const endParagraph = (): void => {
    const paragraph = line
      .replace(/ {2,}/g, " ")
      .replace(/ ?\n ?/g, "\n")
      .replace(/\n{3,}/g, "\n\n")
      .trim();
    if (paragraph) blocks.push(paragraph.replace(BLOCK_MARKUP, "$1\\"));
    line = "";
  };
  const visit = (node: ChildNode): void => {
    if (!isTag(node) || !(isBlock(node) || first(node, isBlock))) {
      line += inlineOf(node, context);
      return;
    }
    const block = blockOf(node, context);
    if (block !== undefined || isBlock(node)) endParagraph();
    if (block) blocks.push(block);
    if (block === undefined) node.children.forEach(visit);
    if (isBlock(node)) endParagraph();
  };
  parent.children.forEach(visit);
  endParagraph();
  return blocks;
}

/** Gives nothing for an element that only groups its children. */
function blockOf(element: Element, context: Context): string | undefined {
  if (isHeading(element)) return headingOf(element, context);
  switch (element.name) {
    case "pre":
      return codeBlockOf(element);
    case "ul":
    case "ol":
      return listOf(element, context);
    case "blockquote":
      return markdownOf(element, context)
        .replace(/^(?=.)/gm, "> ")
        .replace(/\n(?=\n)/g, "\n>");
    case "table":
      return isGrid(element) ? tableOf(element, context) : undefined;
    case "a":
      return cardOf(element, context);
    default:
      return undefined;
  }
}

function headingOf(heading: Element, context: Context): string {
  const text = blocksIn(heading, context)
    .join(" ")
    .replace(/\n+/g, " ")
    .replace(/^(\d+)\\/, "$1");
  return text && `${"#".repeat(Number(heading.name[1]))} ${text}`;
}

function codeBlockOf(pre: Element): string {
  const code = textOf(pre);
  const fence = fenceFor(code, 3);
  return code && `${fence}${pre.attribs.lang ?? ""}\n${code}\n${fence}`;
}

function listOf(list: Element, context: Context): string | undefined {
  const children = list.children.filter(isTag);
  if (!children.some(({ name }) => name === "li")) return undefined;
  let number = Number.parseInt(list.attribs.start ?? "", 10) || 1;
  const items = list.children.map((child) => {
    if (!isTag(child)) return inlineOf(child, context).trim();
    // Pages often put a nested list beside its item, and not in it.
    if (child.name !== "li") return (blockOf(child, context) ?? markdownOf(child, context)).replace(/^(?=.)/gm, "  ");
    number = Number.parseInt(child.attribs.value ?? "", 10) || number;
    return itemOf(list.name === "ol" ? `${number++}. ` : "- ", blocksIn(child, context));
  });
  return items.filter(Boolean).join("\n");
}

function itemOf(marker: string, blocks: string[]): string {
  const text = blocks
    .map((block, index) => (index === 0 ? "" : LIST_ITEM.test(block) ? "\n" : "\n\n") + block)
    .join("");
  const indented = text.replace(/\n(?=.)/g, `\n${" ".repeat(marker.length)}`);
  return text && marker + indented;
}

function tableOf(table: Element, context: Context): string {
  const caption = table.children.filter(isTag).find(({ name }) => name === "caption");
  const grid = gridOf(table, (cell) => markdownOf(cell, context).replace(/^\\(?=[-+#>=])/, ""));
  return [caption && markdownOf(caption, context), grid].filter(Boolean).join("\n\n");
}

/** A link around blocks, which Markdown cannot have. Its heading, or else its first line of text, carries the address. */
function cardOf(link: Element, context: Context): string | undefined {
  const address = context.addressOf(link.attribs.href);
  if (!address) return undefined;
  const blocks = blocksIn(link, { ...context, isInLink: true });
  const title = blocks.find((block) => block.startsWith("#")) ?? blocks.find((block) => /^[^!\n]+$/.test(block));
  const linked = title?.replace(/^(#+ )?(.*)/, (_, level = "", label) => level + linkTo(address, label, context));
  return blocks.map((block) => (block === title ? linked : block)).join("\n\n");
}
