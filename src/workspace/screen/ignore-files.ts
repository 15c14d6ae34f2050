// The files in which a user tells Google's coding tools what to leave alone. Git's own are applied where a folder is listed.
import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import ignore, { type Ignore } from "ignore";
import { isRecord } from "../../core/json.ts";
import { decodeExactly } from "../../runtime/decode.ts";
import { realPath, rebased } from "../../runtime/paths.ts";
import { linkedWorktreeOf } from "../../runtime/project.ts";
import { parseJsonc } from "../../settings/jsonc.ts";
import { fileRefusal } from "../files/file.ts";
import { slashed } from "../files/patterns.ts";

/** Gemini Code Assist's. An empty one covers its whole folder. */
const AI_EXCLUDE = ".aiexclude";
const NAMES = [".geminiignore", ".antigravityignore", AI_EXCLUDE];

interface Rules {
  folder: string;
  patterns: Ignore;
  /** The ignore file, and any file that leads to it: a link, or the settings that name it. */
  sources: string[];
}

export class IgnoreFiles {
  readonly #top: string;
  readonly #home: string;
  readonly #worktree: ReturnType<typeof linkedWorktreeOf>;
  readonly #byFolder = new Map<string, Rules[]>();

  /** `top` is the project's outermost folder. */
  constructor(top: string, home: string) {
    this.#top = top;
    this.#home = home;
    this.#worktree = linkedWorktreeOf(top, home);
  }

  covering(path: string, isFolder = false): Rules[] {
    if (path === this.#top || path === dirname(path)) return [];
    return this.#rulesOver(dirname(path)).filter(({ folder, patterns }) =>
      patterns.ignores(slashed(relative(folder, path)) + (isFolder ? "/" : "")),
    );
  }

  /** A file in the home folder is for a tool that is started there, and says nothing about the projects below it. */
  #rulesOver(folder: string): Rules[] {
    if (folder === this.#home && folder !== this.#top) return [];
    let rules = this.#byFolder.get(folder);
    if (!rules) {
      const isOutermost = folder === this.#top || folder === dirname(folder);
      rules = [...(isOutermost ? [] : this.#rulesOver(dirname(folder))), ...this.#rulesIn(folder)];
      this.#byFolder.set(folder, rules);
    }
    return rules;
  }

  /** A worktree lacks an ignore file that was never committed, so the main checkout's count too. */
  #rulesIn(folder: string): Rules[] {
    const inMain = this.#worktree ? rebased(folder, this.#worktree.path, this.#worktree.repository) : folder;
    const places = [...new Set([folder, inMain])];
    const settingsFolders = folder === this.#top ? [...places, this.#home] : places;
    const names = [...NAMES, ...settingsFolders.flatMap(customIgnoreFilesOf)];
    const paths = places.flatMap((place) => names.map((name) => resolve(place, name)));
    return paths.flatMap((path) => {
      const text = textIfAny(path);
      if (text === undefined) return [];
      const patterns = basename(path) === AI_EXCLUDE && !text.trim() ? "*" : text;
      const sources = [path, realPath(path), ...(NAMES.includes(basename(path)) ? [] : [cliSettingsIn(folder)])];
      return { folder, patterns: ignore({ allowRelativePaths: true }).add(patterns), sources };
    });
  }
}

const cliSettingsIn = (folder: string): string => join(folder, ".gemini", "settings.json");

/** Gemini CLI's setting for further ignore files. */
function customIgnoreFilesOf(folder: string): string[] {
  const path = cliSettingsIn(folder);
  const text = textIfAny(path);
  if (!text?.includes("customIgnoreFilePaths")) return [];
  const names = ["context", "fileFiltering", "customIgnoreFilePaths"].reduce(
    (held, key) => (isRecord(held) ? held[key] : undefined),
    parseJsonc(text, path),
  );
  return [names].flat().filter((name) => typeof name === "string");
}

/** One that is there but cannot be read stops the call, since it may rule out anything. */
function textIfAny(path: string): string | undefined {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  } catch {
    // A name from a diff need not be one that this disk could hold.
    return undefined;
  }
  const text = decodeExactly(readFileSync(path));
  if (text !== undefined) return text;
  throw fileRefusal(path, "may say what to keep from Gemini, but cannot be read. Save it as UTF-8.");
}
