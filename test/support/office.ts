import { crc32, deflateRawSync } from "node:zlib";

const fields = (bytes: 2 | 4, ...values: number[]): Buffer =>
  Buffer.concat(values.map((value) => Buffer.from(new Uint32Array([value]).buffer, 0, bytes)));

function zipOf(parts: Record<string, string>): Buffer {
  const [files, directory]: Buffer[][] = [[], []];
  const sizeOf = (buffers: Buffer[]) => buffers.reduce((sum, { length }) => sum + length, 0);
  for (const [path, text] of Object.entries(parts)) {
    const [name, data] = [Buffer.from(path), deflateRawSync(text)];
    const sizes = fields(4, crc32(text), data.length, Buffer.byteLength(text));
    const header = Buffer.concat([fields(2, 20, 0, 8, 0, 0), sizes, fields(2, name.length, 0)]);
    directory.push(Buffer.from("PK\x01\x02\x14\0"), header, fields(2, 0, 0, 0), fields(4, 0, sizeOf(files)), name);
    files.push(Buffer.from("PK\x03\x04"), header, name, data);
  }
  const count = Object.keys(parts).length;
  const end = [fields(2, 0, 0, count, count), fields(4, sizeOf(directory), sizeOf(files)), fields(2, 0)];
  return Buffer.concat([...files, ...directory, Buffer.from("PK\x05\x06"), ...end]);
}

/** Each one's id is its kind. */
const relationships = (targets: Record<string, string>): string => {
  const list = Object.entries(targets).map(
    ([kind, target]) => `<Relationship Id="${kind}" Type="x/${kind}" Target="${target}"/>`,
  );
  return `<Relationships>${list.join("")}</Relationships>`;
};

/** `related` has the XML of other parts, by their kind. */
function packageOf(name: string, xml: string, related: Record<string, string>): Buffer {
  const kinds = Object.keys(related);
  return zipOf({
    "_rels/.rels": relationships({ officeDocument: `${name}.xml` }),
    [`${name}.xml`]: `<${name}>${xml}</${name}>`,
    [`_rels/${name}.xml.rels`]: relationships(Object.fromEntries(kinds.map((kind) => [kind, `${kind}.xml`]))),
    ...Object.fromEntries(kinds.map((kind) => [`${kind}.xml`, `<${kind}>${related[kind]}</${kind}>`])),
  });
}

export const documentOf = (body: string, related: Record<string, string> = {}): Buffer =>
  packageOf("document", body, related);

export const workbookOf = (rows: string, settings = "", styles = ""): Buffer =>
  packageOf("workbook", `${settings}<sheet name="One" r:id="worksheet"/>`, {
    worksheet: `<sheetData>${rows}</sheetData>`,
    styles: `<styleSheet>${styles}</styleSheet>`,
  });

/** Each row has a name and three numbers. */
export function ordersOf(count: number): Buffer {
  const numbers = (row: number) =>
    [..."BCD"].map((column) => `<c r="${column}${row}"><v>${row * 1.5}</v></c>`).join("");
  const rowOf = (row: number) =>
    `<row r="${row}"><c r="A${row}" t="inlineStr"><is><t>Customer ${row}</t></is></c>${numbers(row)}</row>`;
  return workbookOf(Array.from({ length: count }, (_, index) => rowOf(index + 1)).join(""));
}
