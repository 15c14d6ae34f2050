// The one way out for a tool's text. It withholds by path and masks by content, and only it makes a `Screened` value.
import { realpathSync } from "node:fs";
import { dirname, join, parse, relative, resolve } from "node:path";
import { mapStrings, stringsIn } from "../../core/json.ts";
import { once } from "../../core/lazy.ts";
import type { RequestPart } from "../../core/media.ts";
import { pacer } from "../../core/pacer.ts";
import type { Redactor } from "../../core/redactor.ts";
import type { Screened } from "../../core/screened.ts";
import type { ToolRequest } from "../../core/tool-request.ts";
import { isInside } from "../../runtime/paths.ts";
import { checkoutOf, linkedWorktreeOf } from "../../runtime/project.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { LeftOut, Reason } from "../files/file.ts";
import { denialTest, deniedPathsIn } from "../policy/denied-paths.ts";
import { mayHoldPatch, type Section, sectionsOf } from "./diff.ts";
import { withShorterReadings } from "./diff-names.ts";
import { findSecrets } from "./find-secrets.ts";
import { IgnoreFiles } from "./ignore-files.ts";
import { holdsMask, Masks } from "./masks.ts";
import { isSecretFile, isSecretStore, LOGIN_FOLDERS } from "./secret-files.ts";

export interface FileOrigin {
  /** As results name it. */
  path: string;
  absolute: string;
  /** Where it is, with symbolic links followed. */
  real: string;
  isFolder?: boolean;
  /** Its name before a change renamed it, which may be what marks it as a secret. */
  formerPath?: string;
}

/** A file's text or a range of its lines, git's patch of one file, or text by another name, such as an argument's. */
export type Material = { text: string } & (
  | { file: FileOrigin; firstLine?: number }
  | { patchOf: FileOrigin }
  | { name: string }
);

export interface Masked {
  kind: string;
  /** A file, or the name of other material. */
  path: string;
  /** Absent in a diff, and in text that has no lines of its own. */
  line?: number;
}

const ABOUT_MASKS =
  "Each word that starts with MASKED_ stands for a secret that is written out in the original. Copy such words exactly.";

/** It serves one call, and keeps a record of what it held back. */
export class Screen {
  readonly masked: Masked[] = [];
  /** The files whose patches were taken out of a longer text. */
  readonly leftOut: LeftOut[] = [];
  /** To await between two pieces of work, so that the host stays responsive. It ends a cancelled call. */
  readonly pause: () => Promise<void>;
  readonly #runtime: Runtime;
  readonly #cwd: string;
  readonly #otherRoots: string[];
  readonly #masks: Masks;
  /** By folder, the linked worktree that it is in. */
  readonly #worktrees = new Map<string, ReturnType<typeof linkedWorktreeOf>>();
  #held: Redactor | undefined;
  readonly #project = once(() => {
    const { home } = this.#runtime;
    const root = realpathSync.native(this.#cwd);
    const top = checkoutOf(root) ?? root;
    const isDenied = denialTest([this.#cwd, ...this.#otherRoots].flatMap((each) => deniedPathsIn(this.#runtime, each)));
    return { root, top, isDenied, ignoreFiles: new IgnoreFiles(top, home) };
  });

  constructor(runtime: Runtime, cwd: string, signal?: AbortSignal, otherRoots: string[] = []) {
    this.#runtime = runtime;
    this.#cwd = cwd;
    this.#otherRoots = otherRoots;
    this.#masks = new Masks(runtime.store);
    this.pause = pacer(signal);
  }

  /** Why a file or folder may not be sent, as far as its name tells. It need not be opened then. */
  withholds(file: FileOrigin): Reason | undefined {
    // What is kept back in the main checkout is kept back in another worktree's copy of it.
    const original = this.#inMainCheckout(file.real);
    return (
      this.#withholdsPath(file) ??
      (original ? this.#withholdsPath({ ...file, absolute: original, real: original }) : undefined)
    );
  }

  /** Whether the file is ignored for Gemini, and only by ignore files that are among these real paths. */
  isIgnoredOnlyBy(paths: ReadonlySet<string>, { real }: FileOrigin): boolean {
    const covering = this.#project().ignoreFiles.covering(real);
    return covering.length > 0 && covering.every(({ sources }) => sources.some((source) => paths.has(source)));
  }

  #inMainCheckout(real: string): string | undefined {
    const folder = dirname(real);
    if (!this.#worktrees.has(folder)) this.#worktrees.set(folder, linkedWorktreeOf(folder, this.#runtime.home));
    const worktree = this.#worktrees.get(folder);
    return worktree && worktree.path !== this.#project().top
      ? join(worktree.repository, relative(worktree.path, real))
      : undefined;
  }

  #withholdsPath({ absolute, real, isFolder }: FileOrigin): Reason | undefined {
    const { root, isDenied, ignoreFiles } = this.#project();
    if (isDenied(absolute) || (real !== absolute && isDenied(real))) return "under deniedPaths";
    const names = new Set([relative(this.#cwd, absolute), relative(root, real)]);
    const isLogin = LOGIN_FOLDERS.some((name) => real.includes(name) && isInside(join(this.#runtime.home, name), real));
    if (isLogin || [...names].some((name) => isSecretStore(isFolder ? `${name}/` : name))) return "secrets";
    const isIgnored = [...names].some((name) => ignoreFiles.covering(resolve(root, name), isFolder).length > 0);
    return isIgnored ? "ignored for Gemini" : undefined;
  }

  /** Withholds the material whole, or else takes out the patches of withheld files and masks the secrets in the rest. */
  async pass(material: Material): Promise<{ text: Screened<string> } | { withheld: Reason }> {
    const { text } = material;
    if ("name" in material) return { text: await this.passText(material.name, text) };
    if ("patchOf" in material) {
      const { patchOf: file } = material;
      const withheld =
        this.withholds(file) ?? [...sectionsOf(text)].map((patch) => reasonInPatch(patch, namesOf(file))).find(Boolean);
      return withheld ? { withheld } : { text: await this.#mask(text, { path: file.path }) };
    }
    const { file, firstLine } = material;
    const withheld = this.withholds(file) ?? (namesOf(file).some((name) => isSecretFile(name, text)) && "secrets");
    return withheld ? { withheld } : { text: await this.passText(file.path, text, firstLine) };
  }

  /** `pass`, for text that is no file and so is never withheld whole. Every line keeps its number. */
  async passText(name: string, text: string, firstLine = 1): Promise<Screened<string>> {
    if (!mayHoldPatch(text)) return this.#mask(text, { path: name, line: firstLine });
    let [passed, line] = ["", firstLine];
    for (const section of sectionsOf(text)) {
      await this.pause();
      const [path] = section.names;
      const lineEnds = section.text.replace(/[^\n]+/g, "");
      const reason = path && (this.#withholdsNamed(section.names) ?? reasonInPatch(section, section.names));
      if (reason) this.leftOut.push({ path, reason });
      passed += reason
        ? `[The patch of ${await this.#mask(JSON.stringify(path))} is withheld.]${lineEnds}`
        : await this.#mask(section.text, path ? { path } : { path: name, line });
      line += lineEnds.length;
    }
    return passed as Screened<string>;
  }

  /** Masks every string in plain data. With a `name`, what it masks is recorded under that. */
  async mask<T>(value: T, name?: string): Promise<Screened<T>> {
    // The host may have read a new key since the call began.
    this.#held = this.#runtime.redactor();
    const strings = [...new Set(stringsIn(value))];
    // Data may have thousands of strings, and seldom a secret, so one search of them all comes first.
    const secrets = await findSecrets(strings.join("\n"), this.#held, this.pause);
    if (secrets.length === 0) return value as Screened<T>;
    const masked = new Map<string, string>();
    for (const text of strings) masked.set(text, await this.#mask(text, name ? { path: name } : undefined));
    return mapStrings(value, (text) => masked.get(text) ?? text) as Screened<T>;
  }

  /** Pictures, PDFs and recordings cannot be masked. They pass by their paths alone. */
  async maskParts(parts: RequestPart[], name?: string): Promise<RequestPart[]> {
    const texts = await this.mask(
      parts.map((part) => (part.type === "text" ? part : undefined)),
      name,
    );
    return parts.map((part, index) => texts[index] ?? part);
  }

  /** The last step before sending. It finds what has no origin of its own, such as a secret on a fetched page. */
  async request(request: ToolRequest): Promise<Screened<ToolRequest>> {
    const content = await this.maskParts(request.content, "the request");
    if (request.kind === "answer" && content.some((part) => part.type === "text" && holdsMask(part.text))) {
      content.push({ type: "text", text: ABOUT_MASKS });
    }
    const responseSchema = request.responseSchema && (await this.mask(request.responseSchema));
    return { ...request, content, ...(responseSchema && { responseSchema }) } as Screened<ToolRequest>;
  }

  /** Puts back what this screen masked. The result is for the caller, or for a check that is made here. */
  restore<T>(value: T): T {
    return mapStrings(value, (text) => this.#masks.restore(text));
  }

  /** A diff does not say where its names start: at the top of the repository, where it was made, or at the root. */
  #withholdsNamed(names: string[]): Reason | undefined {
    const { root, top } = this.#project();
    const isElsewhere = (real: string): boolean => !isInside(top, real) && !isInside(this.#runtime.home, real);
    return withShorterReadings(names)
      .flatMap((path) => {
        const fromRoot = resolve(parse(root).root, path);
        const places = new Set([resolve(top, path), resolve(root, path), ...(isElsewhere(fromRoot) ? [] : [fromRoot])]);
        return [...places].map((real) =>
          this.withholds({ path, absolute: resolve(this.#cwd, relative(root, real)), real }),
        );
      })
      .find(Boolean);
  }

  async #mask(text: string, origin?: Omit<Masked, "kind">): Promise<Screened<string>> {
    this.#held ??= this.#runtime.redactor();
    let [masked, at, line] = ["", 0, origin?.line];
    for (const { kind, start, end } of await findSecrets(text, this.#held, this.pause)) {
      const before = text.slice(at, start);
      if (line !== undefined) line += before.split("\n").length - 1;
      if (origin) this.masked.push({ kind, path: origin.path, line });
      masked += before + this.#masks.for(kind, text.slice(start, end));
      at = end;
    }
    return (masked + text.slice(at)) as Screened<string>;
  }
}

const namesOf = ({ path, real, formerPath }: FileOrigin): string[] => [path, real, formerPath ?? path];

/** What was removed may be a secret, though what remains is not. */
function reasonInPatch({ text, hunks }: Section, names: string[]): Reason | undefined {
  if (/^GIT binary patch\r?$/m.test(text)) return "binary";
  const sides = hunks.flatMap(({ before, after }) => [before, after]);
  return sides.some((side) => names.some((name) => isSecretFile(name, side.text, side.firstLine)))
    ? "secrets"
    : undefined;
}
