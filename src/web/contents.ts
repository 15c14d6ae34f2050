// Turns a download into Markdown, or says why it cannot. This is slow on a large page, so it runs in a converter process.

import { MIMEType } from "node:util";
import { compressed } from "../core/long-text.ts";
import { Redactor } from "../core/redactor.ts";
import { printable } from "../core/text.ts";
import { mayBeOfficeFile, mediaTypeOf } from "../documents/media-type.ts";
import { decodeText } from "../runtime/decode.ts";
import type { Download } from "./fetch.ts";
import { convertHtml } from "./html/convert.ts";
import { aboutMarkdown, startOfBlock, startOfSection } from "./markdown-page.ts";
import { obstacleIn, paywallNote } from "./obstacles.ts";
import type { Contents, Moved, Unreadable } from "./outcome.ts";

/** Servers send source files of kinds that they do not know as `application/octet-stream`, and CSV as Excel's. */
const MAY_BE_TEXT = /^text\/|[/+.-](json|ndjson|xml|yaml|toml|javascript|sh|sql|octet-stream|csv|ms-excel)$/;

/** `fragment` names the section that was asked for. */
type Source = Pick<Download, "url" | "contentType" | "chunks"> & { fragment?: string };

const unreadable = (reason: string): Unreadable => ({ outcome: "unreadable", reason });
const joined = (...notes: (string | undefined)[]): string | undefined => notes.filter(Boolean).join(" ") || undefined;

/** `secrets` are masked, since a page can show one of our own keys, as a leaked `.env` file does. */
export async function contentsOf(download: Source, secrets: string[] = []): Promise<Contents | Moved> {
  const contents = new Redactor(secrets).data(await convert(download));
  return contents.outcome === "read" ? { ...contents, markdown: compressed(contents.markdown) } : contents;
}

async function convert({ url, contentType, chunks, fragment = "" }: Source): Promise<Contents<string> | Moved> {
  const body = Buffer.concat(chunks);
  const actualType = mediaTypeOf(body);
  if (actualType === "application/pdf") return contentsOfPdf(body);
  if (mayBeOfficeFile(body)) return contentsOfOfficeFile(body);
  if (actualType) {
    const image = { mimeType: actualType, data: body.toString("base64") };
    return { ...unreadable(`It is a picture (${actualType}).`), image };
  }
  const { essence, params } = new MIMEType(contentType?.replace(/,.*/, "") || "text/html");
  if (!MAY_BE_TEXT.test(essence)) return unreadable(`It is ${essence}, not a web page or text.`);

  const isHtml = essence.includes("html");
  const decoded = await decodeText(body, { charset: params.get("charset") ?? undefined, isHtml });
  if (!decoded) return unreadable("It is binary data, not text.");
  const source = printable(decoded.text.replaceAll("\f", "\n"));
  const contents = isHtml ? contentsOfHtml(source, url, fragment) : contentsOfText(source, essence, fragment);
  return contents.outcome === "read" ? { ...contents, note: joined(decoded.note, contents.note) } : contents;
}

function contentsOfText(text: string, type: string, fragment: string): Contents<string> {
  if (!text.trim()) return unreadable("It is empty.");
  const about = type.endsWith("markdown") ? aboutMarkdown(text) : {};
  return { outcome: "read", ...about, markdown: text, sectionStart: startOfSection(text, fragment) };
}

function contentsOfHtml(html: string, url: string, fragment: string): Contents<string> | Moved {
  const { refresh, signs, sectionAt, markdown, note, ...about } = convertHtml(html, url, fragment);
  if (refresh) return { outcome: "moved", address: refresh };
  const obstacle = obstacleIn(signs, markdown);
  if (obstacle) return unreadable(obstacle);
  const sectionStart = sectionAt === undefined ? startOfSection(markdown, fragment) : startOfBlock(markdown, sectionAt);
  return { outcome: "read", ...about, markdown, sectionStart, note: joined(paywallNote(signs, markdown), note) };
}

async function contentsOfOfficeFile(body: Buffer): Promise<Contents<string>> {
  const { textOfOffice } = await import("../documents/office/convert.ts");
  const converted = await textOfOffice(body);
  if ("refusal" in converted) return unreadable(`It is an archive or an Office file, and ${converted.refusal}`);
  return { outcome: "read", markdown: converted.text, note: converted.note };
}

async function contentsOfPdf(body: Uint8Array): Promise<Contents<string>> {
  const { textOfPdf } = await import("../documents/pdf.ts");
  // pdf.js takes the memory over, so it gets a copy that no other buffer shares.
  const pdf = await textOfPdf(new Uint8Array(body));
  return "reason" in pdf ? unreadable(pdf.reason) : { outcome: "read", markdown: pdf.text, note: pdf.note };
}
