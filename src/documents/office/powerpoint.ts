import { type Archive, type Relationship, targetOfId, targetOfKind } from "./archive.ts";
import { plainText, referencesOf, shapeText } from "./drawing.ts";
import { type Blocks, comment, heading, hiddenIf, lines, marked } from "./markdown.ts";
import { child, type Element, findAll, textIn } from "./xml.ts";

type Authors = Map<string | undefined, string | undefined>;

export async function readPresentation(archive: Archive, part: string, blocks: Blocks): Promise<void> {
  const relationships = await archive.relationshipsOf(part);
  const people = [
    ...(await archive.elements(targetOfKind(relationships, "commentAuthors"), "cmAuthor")),
    ...(await archive.elements(targetOfKind(relationships, "authors"), "author")),
  ];
  const authors: Authors = new Map(people.map(({ attributes }) => [attributes.id, attributes.name]));
  const [list] = await archive.elements(part, "sldIdLst");
  for (const [index, { attributes }] of findAll(list, "sldId").entries()) {
    const slidePart = targetOfId(relationships, attributes.id) ?? "";
    const [slide] = await archive.elements(slidePart, "sld");
    if (!slide) throw new Error(`it lacks slide ${index + 1}`);
    const references = await referencesOf(archive, slidePart);
    blocks.add(
      heading(2, hiddenIf(["0", "false"].includes(slide.attributes.show ?? ""), `Slide ${index + 1}`)),
      shapeText(slide, references),
      await notesOf(archive, references.relationships),
      ...(await commentsOf(archive, references.relationships, authors)),
    );
  }
}

async function notesOf(archive: Archive, relationships: Relationship[]): Promise<string> {
  const shapes = await archive.elements(targetOfKind(relationships, "notesSlide"), "sp");
  // The other placeholders hold the page's number, date, header and footer.
  const isNote = (shape: Element): boolean => (findAll(shape, "ph")[0]?.attributes.type ?? "body") === "body";
  return marked("Speaker's notes", lines(shapes.filter(isNote).map(plainText)));
}

/** Newer comments have a body of paragraphs, and replies. */
async function commentsOf(archive: Archive, relationships: Relationship[], authors: Authors): Promise<string[]> {
  const parts = relationships.filter(({ kind }) => kind === "comments");
  const threads = await Promise.all(parts.map(({ target }) => archive.elements(target, "cm")));
  return threads
    .flat()
    .flatMap((first) => [first, ...findAll(first, "reply")])
    .map((one) =>
      comment(authors.get(one.attributes.authorId), textIn(child(one, "text")) || plainText(child(one, "txBody"))),
    );
}
