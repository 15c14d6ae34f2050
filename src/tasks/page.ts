import { MIMEType } from "node:util";
import { Readability } from "@mozilla/readability";
import { parseHTML } from "linkedom";
import { messageOf } from "../core/failure.ts";
import { clip, oneLine, printable } from "../core/text.ts";
import { type Call, ToolError } from "./call.ts";
import { download } from "./fetch.ts";

/** Readability's time grows much faster than a page's size or depth. Past these, the page's whole text is used. */
const MAX_ELEMENTS = 10_000;
const MAX_DEPTH = 60;
const UNSEEN = /^(script|style|noscript|template|svg|head|title|nav)$/i;
const BLOCK = /^(p|div|br|li|tr|td|th|dt|dd|h\d|pre|section|article|blockquote|header|footer)$/i;

export interface Page {
  url: string;
  title?: string;
  text: string;
}

export async function readPage(call: Call, address: string): Promise<Page> {
  try {
    const { url, contentType = "text/html", body } = await download(call, address);
    const { essence, params } = new MIMEType(contentType);
    if (!/^text\/|[/+](json|xml)$/.test(essence)) throw new Error(`It is ${essence}, not a web page or text.`);
    const source = new TextDecoder(params.get("charset") ?? "utf-8").decode(body);
    const { title, text } = essence.includes("html") ? readableText(source) : { title: undefined, text: source };
    if (!text.trim()) throw new Error("It has no text without JavaScript.");
    return { url, title, text: printable(text) };
  } catch (error) {
    const message = `Could not fetch ${clip(address, 200)}. ${messageOf(error)}`;
    throw new ToolError("GEMINI_FETCH_FAILED", "fetch", message);
  }
}

/** A page's article, one block to a line. */
export function readableText(html: string): { title?: string; text: string } {
  // linkedom does not supply the elements that HTML lets an author leave out.
  const { document } = parseHTML(/<body[\s>]/i.test(html) ? html : `<html><body>${html}</body></html>`);
  const title = oneLine(document.querySelector("title")?.textContent ?? "") || undefined;
  const whole = survey(document);
  if (whole.elements > MAX_ELEMENTS || whole.depth > MAX_DEPTH) return { title, text: whole.text };
  const article = new Readability(document, { serializer: (node) => node }).parse()?.content;
  return { title, text: (article && survey(article).text) || whole.text };
}

/** Walks with a stack of its own, since a page can nest deeper than calls can. */
function survey(root: Node): { text: string; elements: number; depth: number } {
  const totals = { text: "", elements: 0, depth: 0 };
  const pending: [Node | "\n", number][] = [[root, 0]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, depth] = next;
    if (node === "\n") totals.text += node;
    else if (node.nodeType === node.TEXT_NODE) totals.text += node.textContent?.replace(/\s+/g, " ");
    else if (!UNSEEN.test(node.nodeName)) {
      totals.elements++;
      totals.depth = Math.max(totals.depth, depth);
      if (BLOCK.test(node.nodeName)) {
        totals.text += "\n";
        pending.push(["\n", depth]);
      }
      for (let child = node.lastChild; child; child = child.previousSibling) pending.push([child, depth + 1]);
    }
  }
  return { ...totals, text: totals.text.split("\n").map(oneLine).filter(Boolean).join("\n") };
}
