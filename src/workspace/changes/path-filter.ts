import { realPath } from "../../runtime/paths.ts";
import { isExclusion, matcherOf } from "../files/patterns.ts";

/** Keeps a change to the files, folders and globs that a call names. One that starts with `!` takes files away. */
export class PathFilter {
  readonly #included: { written: string; path: string; matches(file: string): boolean }[];
  readonly #excluded: ((file: string) => boolean)[];
  readonly #matched = new Set<string>();

  /** `locate` makes a path absolute. */
  constructor(paths: string[], locate: (path: string) => string) {
    const place = (path: string): string => realPath(locate(path));
    this.#included = paths
      .filter((path) => !isExclusion(path))
      .map((written) => ({ written, path: place(written), matches: matcherOf(place(written)) }));
    this.#excluded = paths.filter(isExclusion).map((path) => matcherOf(place(path.slice(1))));
  }

  /** Takes a file's real path, or both paths of a renamed file. */
  admits(names: string[]): boolean {
    const matching = this.#included.filter(({ matches }) => names.some(matches));
    for (const { written } of matching) this.#matched.add(written);
    const isIncluded = this.#included.length === 0 || matching.length > 0;
    return isIncluded && !this.#excluded.some((matches) => names.some(matches));
  }

  /** Whether the file was asked for by its own name, and not by a folder or a glob. */
  names(file: string): boolean {
    return this.#included.some(({ path }) => path === file);
  }

  /** The paths that no file has matched so far. */
  get unmatched(): string[] {
    return this.#included.map(({ written }) => written).filter((written) => !this.#matched.has(written));
  }
}
