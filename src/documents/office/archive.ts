// An Office or OpenDocument file is a zip archive of XML parts.
import { posix } from "node:path";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import { type Element, scanXml, type Visitor } from "./xml.ts";

/** What a part refers to: another part, or an address. */
export interface Relationship {
  id: string;
  /** The last word of its type, such as `worksheet`. */
  kind: string;
  target: string;
}

export const targetOfKind = (relationships: Relationship[], wanted: string): string | undefined =>
  relationships.find(({ kind }) => kind === wanted)?.target;

export const targetOfId = (relationships: Relationship[], wanted: string | undefined): string | undefined =>
  relationships.find(({ id }) => id === wanted)?.target;

export class Archive {
  readonly #zip: ZipFile;
  /** By name in lower case, since Office ignores case. */
  readonly #entries: Map<string, Entry>;

  private constructor(zip: ZipFile, entries: Entry[]) {
    this.#zip = zip;
    this.#entries = new Map(entries.map((entry) => [entry.fileName.toLowerCase(), entry]));
  }

  static async of(bytes: Buffer): Promise<Archive> {
    const zip = await fromBufferPromise(bytes);
    const entries: Entry[] = [];
    for await (const entry of zip.eachEntry()) entries.push(entry);
    return new Archive(zip, entries);
  }

  has(part: string): boolean {
    return this.#entries.has(part.toLowerCase());
  }

  async open(part: string): Promise<AsyncIterable<string>> {
    const entry = this.#entries.get(part.toLowerCase());
    if (!entry) throw new Error(`it lacks its part ${part}`);
    return (await this.#zip.openReadStreamPromise(entry)).setEncoding("utf8");
  }

  async scan(part: string, visitor: Visitor): Promise<void> {
    await scanXml(await this.open(part), visitor);
  }

  /** The outermost elements of these names, in a small part that a file need not have. */
  async elements(part: string | undefined, ...names: string[]): Promise<Element[]> {
    const found: Element[] = [];
    const whole = Object.fromEntries(names.map((name) => [name, (element: Element) => void found.push(element)]));
    if (part && this.has(part)) await this.scan(part, { whole });
    return found;
  }

  /** Those of the archive itself are under the empty name. */
  async relationshipsOf(part: string): Promise<Relationship[]> {
    const { dir, base } = posix.parse(part);
    const listed = await this.elements(posix.join(dir, "_rels", `${base}.rels`), "Relationship");
    return listed.map(({ attributes: { Id = "", Type = "", Target = "", TargetMode } }) => ({
      id: Id,
      kind: posix.basename(Type),
      target: TargetMode === "External" ? Target : posix.resolve("/", dir, Target).slice(1),
    }));
  }
}
