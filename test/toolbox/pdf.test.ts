import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { textOfPdf } from "../../src/documents/pdf.ts";
import { textOfPage } from "../../src/documents/pdf-layout.ts";
import { drawn, pdfOfPages } from "../support/pdf.ts";
import { PACKAGE } from "../support/sandbox.ts";

const read = (...pages: string[]) => textOfPdf(new Uint8Array(pdfOfPages(...pages)));
const PICTURE = "0 0 300 300 re f";

test("every page with text is read, and the others are named", async () => {
  const contents = `Tides ${". ".repeat(40)}3`;
  expect(await read(drawn(72, 700, contents), PICTURE, drawn(72, 700, "Tides turn."), "", PICTURE)).toEqual({
    text: `${contents}\n\nTides turn.`,
    note: expect.stringContaining("no text on pages 2, 4-5,"),
  });
  expect(await read(PICTURE)).toEqual({ reason: expect.stringContaining("no text") });
});

test("columns are read one after the other, between a title and a footer that were drawn out of turn", async () => {
  const wide = "of this page, which runs across both of its two columns";
  const page = [
    drawn(72, 50, `Footer ${wide}`),
    drawn(72, 686, "left two"),
    drawn(72, 700, "Left one"),
    drawn(300, 714, "Right one"),
    drawn(300, 700, "right two"),
    drawn(72, 750, `Title ${wide}`),
  ];
  const { text } = await read(page.join(""));
  expect(text.split(/\n+/)).toEqual([
    `Title ${wide}`,
    "Left one",
    "left two",
    "Right one",
    "right two",
    `Footer ${wide}`,
  ]);
});

test("right-to-left text is in reading order, whichever end it was drawn from", async () => {
  const pieces = [drawn(72, 700, "fed", "F2"), drawn(110, 700, "Pi"), drawn(140, 700, "cba", "F2")];
  for (const order of [pieces, pieces.toReversed()]) expect(await read(order.join(""))).toEqual({ text: "אבג Pi דהו" });
});

test("a rotated page, and a font that names a character map, are read", async () => {
  const rotated = `0 1 -1 0 612 0 cm ${drawn(72, 486, "two")}${drawn(72, 500, "One")}`;
  expect(await read(rotated, drawn(72, 700, "\x93\xfa\x96\x7b", "F3"))).toEqual({ text: "One\ntwo\n\n日本" });
});

test("a word that is split over two lines is joined, with its hyphen if it has one elsewhere", async () => {
  const lines = ["A well-known con-", "versation is well-", "known."];
  const page = lines.map((line, at) => drawn(72, 700 - 14 * at, line)).join("");
  expect(await read(page)).toEqual({ text: "A well-known conversation is well-known." });
});

test("code keeps its indentation, and prose gets none", async () => {
  const code = [drawn(90, 686, "if a:", "F4"), drawn(118.8, 672, "go", "F4"), drawn(90, 658, "stop", "F4")];
  const pdf = pdfOfPages([drawn(80, 700, "Run:"), ...code, drawn(72, 644, "Done.")].join(""));
  const inCourier = pdf.toString("latin1").replace("/Font << ", "$&/F4 << /Subtype /Type1 /BaseFont /Courier >>");
  expect(await textOfPdf(new Uint8Array(Buffer.from(inCourier, "latin1")))).toEqual({
    text: "Run:\nif a:\n    go\nstop\nDone.",
  });
});

const SAMPLES = join(PACKAGE, "../shared/samples/files");

describe.skipIf(!existsSync(SAMPLES))("real PDFs (skipped without ../shared/samples)", () => {
  test.for([
    ["arxiv-page.pdf", "developing powerful agents\nthat utilize LLMs"],
    ["llncsdoc.pdf", "Springer"],
    ["pdflatex-image.pdf", "Lorem ipsum dolor sit amet"],
    ["right_to_left_01.pdf", "تعتبر البرمجة بلغة R و Python من"],
  ])("%s", async ([name, words]) => {
    expect((await textOfPdf(new Uint8Array(readFileSync(join(SAMPLES, name))))).text).toContain(words);
  });
});

test("a lam-alef that pdf.js swapped after the article is put back", () => {
  const item = { str: "اإلنتاجية من األدوات", dir: "rtl", transform: [12, 0, 0, 12, 0, 0], width: 90, height: 12 };
  expect(textOfPage([item])).toBe("الإنتاجية من الأدوات");
});
