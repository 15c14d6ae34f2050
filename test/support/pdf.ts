import { constants, deflateRawSync } from "node:zlib";

export { pdfOf } from "../../src/features/admin/check/samples.ts";

/** F1 is Latin. F2 draws a to f as the first six Hebrew letters. F3 is Japanese, by one of Adobe's character maps. */
const FONTS = `/F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>
  /F2 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /FirstChar 97 /LastChar 102 /Widths [500 500 500 500 500 500]
    /Encoding << /Differences [97 /uni05D0 /uni05D1 /uni05D2 /uni05D3 /uni05D4 /uni05D5] >> >>
  /F3 << /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /90ms-RKSJ-H /DescendantFonts [<<
    /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /FontDescriptor << /FontName /HeiseiMin-W3 /Flags 6 >>
    /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> >>] >>`;

/** The operators that draw a text at a place, in points from the bottom left. */
export const drawn = (x: number, y: number, text: string, font = "F1") =>
  `BT /${font} 12 Tf ${x} ${y} Td (${text}) Tj ET\n`;

/** A PDF with a page for each content stream. A buffer is taken to be compressed. */
export function pdfOfPages(...streams: (string | Buffer)[]): Buffer {
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Kids [${streams.map((_, at) => `${3 + 2 * at} 0 R`).join(" ")}] /Count ${streams.length} >>`,
    ...streams.flatMap((stream, at) => [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents ${4 + 2 * at} 0 R /Resources << /Font << ${FONTS} >> >> >>`,
      `<< /Length ${stream.length} ${Buffer.isBuffer(stream) ? "/Filter /FlateDecode" : ""} >>\nstream\n${stream.toString("latin1")}\nendstream`,
    ]),
  ];
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF\n`;
  return Buffer.from(body + table + trailer, "latin1");
}

/** A small PDF whose one page inflates to 2 GiB of spaces. */
export function inflatingPdf(): Buffer {
  const block = deflateRawSync(Buffer.alloc(8 * 1024 * 1024, " "), { finishFlush: constants.Z_FULL_FLUSH });
  const zlibHeader = Buffer.from([0x78, 0x9c]);
  return pdfOfPages(Buffer.concat([zlibHeader, ...Array(256).fill(block), deflateRawSync("")]));
}
