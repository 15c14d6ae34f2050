// The text of a Word, PowerPoint, Excel or OpenDocument file, as Markdown. This runs in a converter process.
import { readFile } from "node:fs/promises";
import { messageOf } from "../../core/failure.ts";
import { clip, oneLine, printable } from "../../core/text.ts";
import { Archive, targetOfKind } from "./archive.ts";
import { readWorkbook } from "./excel.ts";
import { Blocks, TooMuchText } from "./markdown.ts";
import { readOpenDocument } from "./open-document.ts";
import { readPresentation } from "./powerpoint.ts";
import { readDocument } from "./word.ts";
import { child } from "./xml.ts";

/** A `refusal` is worded to follow the file's name. */
export type OfficeText = { text: string; note?: string } | { refusal: string };

/** By the name of the file's main part. */
const READERS = [
  { main: /document\d*\.xml$/i, read: readDocument },
  { main: /presentation\d*\.xml$/i, read: readPresentation },
  { main: /workbook\d*\.xml$/i, read: readWorkbook },
];
const ENCRYPTED = { refusal: "is protected by a password. Save a copy without one." };
const BINARY_NOTE =
  "In this old format, comments, headers and hidden or deleted parts may be missing or unmarked. To have them read, save it as docx, xlsx or pptx.";

export const textOfOfficeFile = async (path: string): Promise<OfficeText> => textOfOffice(await readFile(path));

export async function textOfOffice(bytes: Buffer): Promise<OfficeText> {
  try {
    const converted = (await fromXml(bytes)) ?? (await fromBinary(bytes));
    if ("refusal" in converted) return converted;
    const hasText = /^(?!## (Slide \d|Sheet ")).*\S/m.test(converted.text);
    if (!hasText) return { refusal: "has no text. To have its pictures read, save it as a PDF." };
    return { ...converted, text: printable(converted.text) };
  } catch (error) {
    if (error instanceof TooMuchText) {
      return {
        refusal: "has more text than Gemini can read at once. Save the part that matters as a file of its own.",
      };
    }
    return {
      refusal: `cannot be converted to text (${clip(oneLine(messageOf(error)), 200)}). Save it again, or as a PDF.`,
    };
  }
}

async function fromXml(bytes: Buffer): Promise<OfficeText | undefined> {
  if (bytes.toString("latin1", 0, 2) !== "PK") return undefined;
  const archive = await Archive.of(bytes);
  const blocks = new Blocks();
  const entries = await archive.elements("META-INF/manifest.xml", "file-entry");
  if (entries.some((entry) => child(entry, "encryption-data"))) return ENCRYPTED;
  if (entries.length > 0) await readOpenDocument(archive, entries, blocks);
  else {
    const main = targetOfKind(await archive.relationshipsOf(""), "officeDocument") ?? "";
    const reader = READERS.find((candidate) => candidate.main.test(main));
    if (!reader) return undefined;
    await reader.read(archive, main, blocks);
  }
  return { text: String(blocks) };
}

async function fromBinary(bytes: Buffer): Promise<OfficeText> {
  const text = (await import("./binary-formats.ts")).markdownOfBinary(bytes);
  return text === undefined ? ENCRYPTED : { text, note: BINARY_NOTE };
}
