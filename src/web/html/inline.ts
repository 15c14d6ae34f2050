// Writes the Markdown of what lies within a line.
import { type ChildNode, type Element, isTag, isText } from "domhandler";
import { first, textOf } from "./tree.ts";

export interface Context {
  /** Where a link or an image leads, if that is worth giving. */
  addressOf(reference: string | undefined): string | undefined;
  /** The links written so far. */
  links: Set<string>;
  isInLink?: boolean;
}

const MARKS: Record<string, string> = { b: "**", strong: "**", em: "*", i: "*", del: "~~", s: "~~", strike: "~~" };
const CODE = new Set(["code", "kbd", "samp", "tt"]);
/** The sign of a heading's permalink, or of the way back from a footnote. */
const ANCHOR_SIGN = /^[#¶§↩↑^🔗]\p{Variation_Selector}?$/u;
/** Only what Markdown would take for markup, since each backslash costs a token and spoils a search of the text. */
const MARKUP = /[*`]|\\(?=[!-/:-@[-`{-~]|$)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|<(?=[a-z/!])|\](?=\()|~(?=~)/giu;
/** A long word may be a secret, which could not be recognised and masked with a backslash in it. */
const LONG_WORD_OR_MARKUP = new RegExp(`(\\b[a-z\\d][\\w.-]{19,})|${MARKUP.source}`, MARKUP.flags);

const collapsed = (text: string): string => text.replace(/[\u00ad\u200b\ufeff]/g, "").replace(/\s+/g, " ");

function escaped(text: string, isInLink?: boolean): string {
  const plain = collapsed(text).replace(LONG_WORD_OR_MARKUP, (mark, word?: string) => word ?? `\\${mark}`);
  return isInLink ? plain.replace(/(?<!\\)[[\]]/g, "\\$&") : plain;
}

export function inlineOf(node: ChildNode, context: Context): string {
  if (isText(node)) return escaped(node.data, context.isInLink);
  if (!isTag(node)) return "";
  const { name, attribs } = node;
  if (name === "br") return "\n";
  if (name === "img") return imageOf(node, context);
  if (name === "input") return attribs.type === "checkbox" && "checked" in attribs ? "[x] " : "";
  if (name === "math") return attribs.display === "block" ? `\n$$${textOf(node)}$$\n` : `$${textOf(node)}$`;
  if (name === "a" && attribs.href?.startsWith("#") && ANCHOR_SIGN.test(textOf(node).trim())) return "";
  if (CODE.has(name)) return around(collapsed(spacedTextOf(node)), codeSpan);

  const address = name === "a" && !context.isInLink ? context.addressOf(attribs.href) : undefined;
  const inner = address ? { ...context, isInLink: true } : context;
  const content = node.children.map((child) => inlineOf(child, inner)).join("");
  if (address) return linkOf(node, address, content, context);
  // Otherwise "1815" followed by footnote 2 would read "18152".
  if (name === "sup") return around(content, (text) => `^${grouped(text)}`);
  if (name === "sub") return around(content, (text) => (/^\d+$/.test(text) ? text : `_${grouped(text)}`));
  if (name === "q") return around(content, (text) => `"${text}"`);
  const mark = Object.hasOwn(MARKS, name) ? MARKS[name] : undefined;
  return mark ? around(content, (text) => mark + text + mark) : content;
}

/** A link with no words gives its picture instead, which it mostly leads to a larger copy of. */
function linkOf(link: Element, address: string, label: string, context: Context): string {
  if (label.trim()) return around(label.replaceAll("\n", " "), (text) => linkTo(address, text, context));
  const image = first(link, ({ name }) => name === "img");
  return image ? imageOf(image, context) : label;
}

/** Wraps what lies between the outer spaces, if anything does. */
function around(content: string, wrap: (text: string) => string): string {
  const text = content.trim();
  return text
    ? content.slice(0, content.indexOf(text)) + wrap(text) + content.slice(content.trimEnd().length)
    : content;
}

const grouped = (text: string): string => (/^(?:[-−+]?[\p{L}\p{N}*]+|\\?\[.*)$/u.test(text) ? text : `{${text}}`);

/** The same words with the same address, such as a type's name throughout a manual, are linked once. */
export function linkTo(address: string, label: string, { links }: Context): string {
  const link = `[${label}](${address})`;
  if (label === address || links.has(link)) return label;
  links.add(link);
  return link;
}

/** A run of backticks longer than any in `code`. */
export const fenceFor = (code: string, shortest: number): string =>
  "`".repeat((code.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), shortest));

/** A line break parts words, though it has no text. */
function spacedTextOf(node: ChildNode): string {
  if (!isTag(node)) return textOf(node);
  return node.name === "br" ? " " : node.children.map(spacedTextOf).join("");
}

function codeSpan(code: string): string {
  const fence = fenceFor(code, 1);
  return fence.length > 1 ? `${fence} ${code} ${fence}` : fence + code + fence;
}

/** An image with no description tells a reader of text nothing. */
function imageOf({ attribs }: Element, context: Context): string {
  const description = escaped(attribs.alt ?? "", true).trim();
  if (!description || context.isInLink) return "";
  if (/^\p{Extended_Pictographic}\P{L}*$/u.test(description)) return description;
  return `![${description}](${context.addressOf(attribs["data-src"] ?? attribs.src) ?? ""})`;
}
