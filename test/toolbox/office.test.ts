import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { textOfOffice } from "../../src/documents/office/convert.ts";
import { documentOf, ordersOf, workbookOf } from "../support/office.ts";
import { PACKAGE } from "../support/sandbox.ts";

const SHARED = join(PACKAGE, "../shared/samples/files");
const sample = (name: string) => readFileSync(join(import.meta.dirname, "media/samples", name));

async function textOf(bytes: Buffer) {
  const converted = await textOfOffice(bytes);
  return "text" in converted ? converted.text : converted.refusal;
}

async function expectAll(bytes: Buffer, ...parts: string[]) {
  const text = await textOf(bytes);
  for (const part of parts) expect(text).toContain(part);
  return text;
}

describe("as LibreOffice saves them", () => {
  test.for(["lease.docx", "lease.odt"])("%s has every part, marked", async (name) => {
    const text = await expectAll(
      sample(name),
      "[Header: Draft, not signed]\n\n# Lease",
      "The rent is ~~40~~ **49** for each m<sup>2</sup>. [Comment by Clerk: Too low?] Pay monthly.",
      "In advance.",
      "[Hidden: We would take 45.]",
      "[the rules](https://harbour.example/rules)",
      "| Item |  | Fee |\n| --- | --- | --- |\n| a\\|b |  | 5 |",
      "[Footer: Harbour office]",
    );
    expect(text).toMatch(/1\. Berth\s+\(a\) Power\s+\(b\) Water\s+2\. Notice\s+☒ ?Insured ☐ ?Resident/);
    expect(text.match(/\[Text box: No fishing\]/g)).toHaveLength(1);
    expect(text).not.toContain("DELETED");
  });

  test.for(["talk.pptx", "talk.odp"])("%s has numbered slides, notes and comments", async (name) => {
    expect((await textOf(sample(name))).split(/\n+/)).toEqual([
      "## Slide 1",
      "New berths",
      "[Speaker's notes: Speak slowly.]",
      "[Comment by Clerk: Add a map.]",
      "## Slide 2 (hidden)",
      "Costs may double",
    ]);
  });

  test.for(["berths.xlsx", "berths.ods"])("%s says where each cell is, and what is hidden", async (name) => {
    await expectAll(
      sample(name),
      '## Sheet "Berths"\n\n| Row | A | B (hidden) | C | D |',
      "| 2 | North | 30 | 1,249.50 | 2026-03-01 |\n| 3 (hidden) | South |",
      "| 6 |  |  | 1,312.50 |  |",
      "C2 [Comment: Too high?]",
      "F2 [Text box: Fees rise in May]",
      "F12 [Chart: ",
      "https://harbour.example/fees",
      '## Sheet "Margins" (hidden)\n\n| Row | B |\n| --- | --- |\n| 3 | Floor price |',
    );
  });

  test("an old format says what it may lack", async () => {
    expect(await textOfOffice(sample("lease.doc"))).toEqual({
      text: expect.stringContaining("Pay monthly."),
      note: expect.stringContaining("comments, headers and hidden"),
    });
  });
});

describe("a workbook", () => {
  test("gives a formula that has no stored value", async () => {
    await expectAll(sample("uncalculated.xlsx"), "| =SUM(C2:C4) (not calculated) |", "[Comment by Clerk: Too high?]");
    const filled = '<c r="A1"><f t="shared" si="0">B1*2</f><v>0</v></c><c><f t="shared" si="0"/></c>';
    await expectAll(
      workbookOf(`<row>${filled}</row>`, '<calcPr fullCalcOnLoad="1"/>'),
      "| 1 | =B1*2 (not calculated) | =B1*2, filled from A1 (not calculated) |",
    );
  });

  test("shows values as Excel does", async () => {
    const cells = '<c s="1"><v>0</v></c><c><v>0.30000000000000004</v></c><c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c>';
    const empty = '<c t="str"><f>""</f><v></v></c>';
    const styles = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>';
    const text = await textOf(workbookOf(`<row>${cells}${empty}</row>`, '<workbookPr date1904="1"/>', styles));
    expect(text.split("\n").at(-1)).toBe("| 1 | 1904-01-01 | 0.3 | TRUE | #N/A |");
  });

  test("is as large as its cells, however far apart they are", async () => {
    await expectAll(sample("sparse.xlsx"), "| Row | A | Z | XFD |", "| 1048576 |  |  | 3 |");
  });

  test("is refused once it cannot fit", async () => {
    await expectAll(ordersOf(1000), "| 1000 | Customer 1000 | 1500 | 1500 | 1500 |");
    const manyValues = `<row>${"<c><v>1</v></c>".repeat(1000)}</row>`.repeat(1000);
    const longTexts = `<row><c t="str"><v>${"x".repeat(10_000)}</v></c></row>`.repeat(400);
    for (const rows of [manyValues, longTexts]) await expectAll(workbookOf(rows), "has more text than Gemini can read");
  });
});

describe("a Word file", () => {
  const run = (text: string) => `<r><t>${text}</t></r>`;

  test("keeps the meaning of an equation", async () => {
    const half = `<f><num>${run("1")}</num><den>${run("2")}</den></f>`;
    const root = `<rad><deg>${run("3")}</deg><e><sSup><e>${run("x")}</e><sup>${run("2")}</sup></sSup></e></rad>`;
    expect(await textOf(documentOf(`<p><oMath>${half}${root}</oMath></p>`))).toBe("$\\frac{1}{2}\\sqrt[3]{x^{2}}$");
  });

  test("numbers its clauses as Word does", async () => {
    const level = (at: number, format: string, text: string) =>
      `<lvl ilvl="${at}"><start val="1"/><numFmt val="${format}"/><lvlText val="${text}"/></lvl>`;
    const numbering = `<abstractNum abstractNumId="0">${level(0, "upperRoman", "%1.")}${level(1, "decimal", "%1.%2")}</abstractNum>
      <num numId="1"><abstractNumId val="0"/></num>
      <num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="9"/></lvlOverride></num>`;
    const item = (list: number, at: number) =>
      `<p><pPr><numPr><ilvl val="${at}"/><numId val="${list}"/></numPr></pPr>${run("x")}</p>`;
    const body = item(1, 0) + item(1, 1) + item(1, 0) + item(1, 1) + item(2, 0) + item(2, 0);
    const text = await textOf(documentOf(body, { numbering }));
    expect(text.split(/\s*x\s*/)).toEqual(["I.", "I.1", "II.", "II.1", "IX.", "X.", ""]);
  });

  test("has the check boxes of old forms", async () => {
    const box = (state: string) => `<r><fldChar><ffData><checkBox>${state}</checkBox></ffData></fldChar></r>`;
    const body = `<p>${box("<checked/>")}${run("Yes ")}${box('<default val="1"/><checked val="0"/>')}${run("No")}</p>`;
    expect(await textOf(documentOf(body))).toBe("☒ Yes ☐ No");
  });

  test("is refused if its XML breaks off", async () => {
    await expectAll(documentOf(`<p>${run("Half")}`), "cannot be converted to text");
  });
});

test.skipIf(!existsSync(SHARED))("as Word and Excel saved them (needs ../shared)", async () => {
  await expectAll(readFileSync(join(SHARED, "comments.docx")), "Ouch [Comment by ", "A tachyon walks into a bar.]");
  await expectAll(readFileSync(join(SHARED, "GroupTest.xlsx")), "| 8 (hidden) | inner |", "| 12 | collapsed |");
});
