// The text of a PDF, by pdf.js. This runs in a converter process.
// With this loaded, pdf.js works on this thread and does not look for its worker's file.
import "pdfjs-dist/legacy/build/pdf.worker.mjs";
import { getDocument } from "pdfjs-dist/legacy/build/pdf.mjs";
import { messageOf } from "../core/failure.ts";
import { printable } from "../core/text.ts";
import { assetPath } from "../runtime/package-files.ts";
import { textOfPage, withWordsRejoined } from "./pdf-layout.ts";

/** `note` names the pages that gave no text. */
export type PdfText = { text: string; note?: string } | { reason: string };

export async function textOfPdf(data: Uint8Array): Promise<PdfText> {
  try {
    const pages = await pagesOf(data);
    const text = withWordsRejoined(pages.filter(Boolean).join("\n\n"));
    if (!text) return { reason: "It is a PDF with no text. Its pages may be scanned." };
    const empty = pages.flatMap((page, index) => (page ? [] : index + 1));
    if (empty.length === 0) return { text };
    const which = empty.length === 1 ? `page ${empty}, which is` : `pages ${rangesOf(empty)}, which are`;
    return { text, note: `There is no text on ${which} scanned, only pictures or blank.` };
  } catch (error) {
    if ((error as Error).name === "PasswordException") return { reason: "It is a PDF that needs a password." };
    return { reason: `It is a PDF that could not be converted: ${messageOf(error)}` };
  }
}

async function pagesOf(data: Uint8Array): Promise<string[]> {
  // Chinese, Japanese and Korean fonts often name one of Adobe's character maps, and give no text without it.
  const pdf = await getDocument({
    data,
    cMapUrl: `${assetPath("pdfjs-dist/cmaps")}/`,
    cMapPacked: true,
    verbosity: 0,
  }).promise;
  try {
    const pages: string[] = [];
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const { items, styles } = await page.getTextContent();
      const texts = items
        .filter((item) => "str" in item)
        .map((item) => ({ ...item, isMonospace: styles[item.fontName]?.fontFamily === "monospace" }));
      pages.push(printable(textOfPage(texts)).trimEnd());
      page.cleanup();
    }
    return pages;
  } finally {
    await pdf.loadingTask.destroy();
  }
}

/** Such as "2, 5-9". */
function rangesOf(numbers: number[]): string {
  const firsts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const lasts = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  return firsts.map((first, index) => (first === lasts[index] ? first : `${first}-${lasts[index]}`)).join(", ");
}
