// Text documents, presentations and spreadsheets as LibreOffice saves them.
import type { Archive } from "./archive.ts";
import { type Blocks, heading, hiddenIf, marked, table } from "./markdown.ts";
import { OpenDocumentText, repeatsOf } from "./open-document-text.ts";
import { type Cell, columnName, Sheet, uncalculated } from "./sheet.ts";
import { child, type Element, elementsIn, findAll, textIn, type Visitor } from "./xml.ts";

const CONTENT = "content.xml";

/** `entries` is the file's list of its own parts. */
export async function readOpenDocument(archive: Archive, entries: Element[], blocks: Blocks): Promise<void> {
  const text = new OpenDocumentText();
  for (const styles of await archive.elements("styles.xml", "styles")) text.addStyles(styles);
  let kind = "";
  for (const { attributes } of entries) {
    const { "full-path": path = "", "media-type": type = "" } = attributes;
    if (path === "/") kind = type;
    else if (/\.(formula|chart)$/.test(type)) text.objects.set(path.slice(0, -1), await objectText(archive, path));
  }
  const scan = ({ whole, onOpen }: Visitor): Promise<void> =>
    archive.scan(CONTENT, { onOpen, whole: { ...whole, "automatic-styles": (styles) => text.addStyles(styles) } });

  if (kind.includes("spreadsheet")) return readSheets(scan, text, blocks);
  if (kind.includes("presentation")) {
    let number = 0;
    const page = (slide: Element): void => {
      const isHidden = text.property(slide, "visibility") === "hidden";
      blocks.add(heading(2, hiddenIf(isHidden, `Slide ${++number}`)), text.blocksIn(slide));
    };
    return scan({ whole: { page } });
  }
  const margins = async (label: string, name: string): Promise<Set<string>> => {
    const found = await archive.elements("styles.xml", name, `${name}-left`, `${name}-first`);
    return new Set(found.map((margin) => marked(label, text.blocksIn(margin))));
  };
  const [headers, footers] = [await margins("Header", "header"), await margins("Footer", "footer")];
  blocks.add(...headers);
  await scan({ whole: text.blockReaders((block) => blocks.add(block)) });
  blocks.add(...footers);
}

/** A formula keeps the line that its author typed, and a chart a table of what it plots. */
async function objectText(archive: Archive, folder: string): Promise<string> {
  const [object] = await archive.elements(folder + CONTENT, "math", "chart");
  if (object?.name === "math") return marked("Formula", textIn(findAll(object, "annotation")[0] ?? object));
  const rows = findAll(object, "table-row").map((row) => elementsIn(row).map((cell) => textIn(child(cell, "p"))));
  return marked("Chart", `${textIn(child(object, "title")).trim() || "Its figures"}\n${table(rows)}`);
}

async function readSheets(
  scan: (visitor: Visitor) => Promise<void>,
  text: OpenDocumentText,
  blocks: Blocks,
): Promise<void> {
  const isHidden = ({ attributes }: Element): boolean => (attributes.visibility ?? "visible") !== "visible";
  let sheet: Sheet | undefined;
  let [nextRow, nextColumn] = [1, 1];
  await scan({
    onOpen(name, attributes) {
      if (name !== "table") return;
      sheet?.end();
      const isShown = text.property({ name, attributes, children: [] }, "display") !== "false";
      sheet = new Sheet(blocks, attributes.name ?? "", !isShown);
      [nextRow, nextColumn] = [1, 1];
    },
    whole: {
      shapes: (shapes) => sheet?.notes.push(...elementsIn(shapes).map((shape) => overlayText(shape, text))),
      "table-column"(column) {
        const first = nextColumn;
        nextColumn += repeatsOf(column, "number-columns-repeated");
        if (isHidden(column)) sheet?.hideColumns(first, nextColumn - 1);
      },
      "table-row"(row) {
        const first = nextRow;
        nextRow += Number(row.attributes["number-rows-repeated"]) || 1;
        const cells = cellsOf(row, text, (column, note) => sheet?.notes.push(`${columnName(column)}${first} ${note}`));
        for (let number = first; cells.length > 0 && number < nextRow; number++)
          sheet?.addRow(number, isHidden(row), cells);
      },
    },
  });
  sheet?.end();
}

const overlayText = (overlay: Element, text: OpenDocumentText): string =>
  text.block(overlay) || marked("Text box", text.blocksIn(overlay));

function cellsOf(row: Element, text: OpenDocumentText, onNote: (column: number, note: string) => void): Cell[] {
  const cells: Cell[] = [];
  let next = 1;
  for (const cell of elementsIn(row)) {
    const first = next;
    next += repeatsOf(cell, "number-columns-repeated");
    const paragraphs: string[] = [];
    for (const part of elementsIn(cell)) {
      if (part.name === "p") paragraphs.push(text.block(part));
      else if (overlayText(part, text)) onNote(first, overlayText(part, text));
    }
    const { formula, value = "" } = cell.attributes;
    const unshown = value || (formula ? uncalculated(formula.replace(/^\w+:/, "")) : "");
    const shown = paragraphs.length > 0 ? paragraphs.join("\n") : unshown;
    for (let column = first; shown.trim() && column < next; column++) cells.push([column, shown]);
  }
  return cells;
}
