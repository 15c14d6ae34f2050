// Shapes, tables, charts and diagrams, which Word, Excel and PowerPoint draw in one language.
import { type Archive, type Relationship, targetOfId } from "./archive.ts";
import { equation } from "./equation.ts";
import { joinSpans, lines, link, listItem, marked, type Span, table } from "./markdown.ts";
import { numeral } from "./numerals.ts";
import { child, type Element, elementsIn, findAll, isTrue, textIn } from "./xml.ts";

/** What a part refers to by id. */
export interface References {
  relationships: Relationship[];
  /** The text of each chart and diagram. */
  figures: Map<string | undefined, string>;
}

export async function referencesOf(archive: Archive, part: string): Promise<References> {
  const references: References = { relationships: await archive.relationshipsOf(part), figures: new Map() };
  for (const { id, kind, target } of references.relationships) {
    if (kind !== "chart" && kind !== "diagramData") continue;
    const [figure] = await archive.elements(target, "chart", "ptLst");
    references.figures.set(id, kind === "chart" ? chartText(figure) : marked("Diagram", plainText(figure)));
  }
  return references;
}

export const plainText = (parent: Element | undefined): string =>
  lines(findAll(parent, "p").map((paragraph) => findAll(paragraph, "t").map(textIn).join("")));

/** A chart keeps a copy of the figures that it plots. */
function chartText(chart: Element | undefined): string {
  const series = findAll(chart, "ser").map((one) => {
    const pointsOf = (...names: string[]) => findAll(findAll(one, ...names)[0], "pt");
    const labels = new Map(pointsOf("cat", "xVal").map((point) => [point.attributes.idx, textIn(point).trim()]));
    const values = pointsOf("val", "yVal").map((point) =>
      [labels.get(point.attributes.idx), textIn(point).trim()].filter(Boolean).join(" = "),
    );
    return `${findAll(child(one, "tx"), "v").map(textIn).join(" ") || "Series"}: ${values.join("; ")}`;
  });
  return marked("Chart", lines([...findAll(chart, "title").map(plainText), ...series]));
}

/** The same content, written for newer programs and for older ones. */
export function firstAlternative(alternatives: Element, textOf: (element: Element) => string): string {
  return elementsIn(alternatives).reduce((text, alternative) => text || textOf(alternative), "");
}

const pictureText = (picture: Element): string =>
  marked("Picture", findAll(picture, "cNvPr")[0]?.attributes.descr ?? "");

/** The text of a shape, or of all those within an element. */
export function shapeText(shape: Element, references: References): string {
  const isHidden = elementsIn(shape).some((part) => isTrue(child(part, "cNvPr")?.attributes.hidden));
  const text = contentOf(shape, references);
  return isHidden ? marked("Hidden", text) : text;
}

function contentOf(shape: Element, references: References): string {
  const textOf = (element: Element): string => shapeText(element, references);
  switch (shape.name) {
    case "AlternateContent":
      return firstAlternative(shape, textOf);
    case "txBody":
      return bodyText(shape, references);
    case "tbl":
      return `\n${table(findAll(shape, "tr").map((row) => findAll(row, "tc").map(textOf)))}\n`;
    case "pic":
      return pictureText(shape);
    case "chart":
    case "relIds":
      return references.figures.get(shape.attributes.id ?? shape.attributes.dm) ?? "";
    default:
      return lines(elementsIn(shape).map(textOf));
  }
}

function bodyText(body: Element, references: References): string {
  const counts: number[] = [];
  const paragraphs = findAll(body, "p").map((paragraph) => {
    const text = joinSpans(findAll(paragraph, "r", "fld", "br", "oMath").map((run) => spanOf(run, references)));
    if (!text.trim()) return "";
    const properties = child(paragraph, "pPr");
    const depth = Math.min(Number(properties?.attributes.lvl) || 0, 8);
    const numbering = child(properties, "buAutoNum")?.attributes;
    counts.length = numbering ? depth + 1 : depth;
    if (!numbering) return depth > 0 || child(properties, "buChar") ? listItem(depth, "-", text) : text;
    counts[depth] = (counts[depth] ?? Number(numbering.startAt ?? 1) - 1) + 1;
    const first = { alphaLc: "a", alphaUc: "A", romanLc: "i", romanUc: "I" }[numbering.type?.slice(0, 7) ?? ""];
    return listItem(depth, `${numeral(counts[depth], first)}.`, text);
  });
  return lines(paragraphs);
}

function spanOf(run: Element, { relationships }: References): Span {
  if (run.name === "br") return { text: "\n" };
  if (run.name === "oMath") return { text: equation(run) };
  const { b, i, strike = "noStrike", baseline = "0" } = child(run, "rPr")?.attributes ?? {};
  const address = targetOfId(relationships, child(run, "rPr", "hlinkClick")?.attributes.id);
  const shift = Number.parseFloat(baseline);
  return {
    text: link(textIn(child(run, "t")), address),
    look: { bold: isTrue(b), italic: isTrue(i), struck: strike !== "noStrike", raised: shift > 0, lowered: shift < 0 },
  };
}
