import { type Archive, type Relationship, targetOfId, targetOfKind } from "./archive.ts";
import { referencesOf, shapeText } from "./drawing.ts";
import { cellText, richText, type Workbook, workbookOf } from "./excel-cells.ts";
import { type Blocks, comment, marked, requireRoom } from "./markdown.ts";
import { BORDER, type Cell, columnName, columnOf, Sheet } from "./sheet.ts";
import { child, type Element, findAll, isTrue, textIn } from "./xml.ts";

const SHORTEST_ROW = "| 1 |\n";

export async function readWorkbook(archive: Archive, part: string, blocks: Blocks): Promise<void> {
  const relationships = await archive.relationshipsOf(part);
  await requireRoomForValues(archive, relationships);
  const workbook = await workbookOf(archive, part, relationships);
  const people = await archive.elements(targetOfKind(relationships, "person"), "person");
  for (const { attributes } of await archive.elements(part, "sheet")) {
    const { name = "", state = "visible", id } = attributes;
    const sheetPart = targetOfId(relationships, id);
    // A module of macros is listed as a sheet.
    if (!sheetPart) continue;
    const related = await archive.relationshipsOf(sheetPart);
    const sheet = new Sheet(blocks, name, state !== "visible");
    await archive.scan(sheetPart, { whole: cellReaders(sheet, workbook, related) });
    for (const note of await commentsOf(archive, related, people)) sheet.notes.push(note);
    for (const note of await drawingsOf(archive, targetOfKind(related, "drawing"))) sheet.notes.push(note);
    sheet.end();
  }
}

/** Counting is many times quicker than parsing, and shows most workbooks that cannot fit. */
async function requireRoomForValues(archive: Archive, relationships: Relationship[]): Promise<void> {
  let [values, rows] = [0, 0];
  for (const { target } of relationships.filter(({ kind }) => kind === "worksheet")) {
    for await (const xml of await archive.open(target)) {
      values += xml.match(/<v>[^<]|<is>/g)?.length ?? 0;
      rows += xml.match(/<\/(v|is)><\/c><\/row>/g)?.length ?? 0;
      requireRoom(values * (1 + BORDER) + rows * SHORTEST_ROW.length);
    }
  }
}

function cellReaders(
  sheet: Sheet,
  workbook: Workbook,
  related: Relationship[],
): Record<string, (element: Element) => void> {
  const sharedFormulas = new Map<string | undefined, string>();
  const addresses = new Map(related.map(({ id, target }) => [id, target]));
  // A row or a cell that does not give its place follows the one before it.
  let rowNumber = 0;
  return {
    col({ attributes: { hidden, min, max } }) {
      if (isTrue(hidden)) sheet.hideColumns(Number(min), Number(max));
    },
    row(row) {
      rowNumber = Number(row.attributes.r ?? rowNumber + 1);
      let column = 0;
      const cells = findAll(row, "c").map((cell): Cell => {
        column = columnOf(cell.attributes.r ?? "") || column + 1;
        return [column, cellText(cell, workbook, sharedFormulas)];
      });
      sheet.addRow(rowNumber, isTrue(row.attributes.hidden), cells);
    },
    mergeCells(list) {
      const ranges = findAll(list, "mergeCell").map(({ attributes }) => attributes.ref);
      sheet.notes.push(marked("Merged cells", ranges.join(", ")));
    },
    hyperlink({ attributes: { ref, id = "" } }) {
      sheet.notes.push(marked(`Link at ${ref}`, addresses.get(id) ?? ""));
    },
  };
}

/** A thread of comments is also stored as a plain one, for older programs. */
async function commentsOf(archive: Archive, related: Relationship[], people: Element[]): Promise<string[]> {
  const threaded = await archive.elements(targetOfKind(related, "threadedComment"), "threadedComment");
  const [plain] = await archive.elements(targetOfKind(related, "comments"), "comments");
  const authors = findAll(plain, "author").map(textIn);
  const threadCells = new Set(threaded.map(({ attributes }) => attributes.ref));
  const nameOf = (id?: string) => people.find(({ attributes }) => attributes.id === id)?.attributes.displayName;
  const at = ({ attributes }: Element, text: string): string => text && `${attributes.ref} ${text}`;
  return [
    ...threaded.map((one) => at(one, comment(nameOf(one.attributes.personId), textIn(child(one, "text"))))),
    ...findAll(plain, "comment")
      .filter(({ attributes }) => !threadCells.has(attributes.ref))
      .map((one) => at(one, comment(authors[Number(one.attributes.authorId)], richText(child(one, "text"))))),
  ];
}

async function drawingsOf(archive: Archive, part: string | undefined): Promise<string[]> {
  if (!part) return [];
  const references = await referencesOf(archive, part);
  const anchors = await archive.elements(part, "twoCellAnchor", "oneCellAnchor", "absoluteAnchor");
  return anchors.map((anchor) => {
    const [column = 1, row = 1] = ["col", "row"].map((name) => Number(textIn(child(anchor, "from", name))) + 1);
    const text = shapeText(anchor, references);
    return (
      text && `${columnName(column)}${row} ${findAll(anchor, "txBody").length > 0 ? marked("Text box", text) : text}`
    );
  });
}
