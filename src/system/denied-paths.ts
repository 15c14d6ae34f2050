import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { expand, type System } from "./system.ts";

/** The `deniedPaths` setting as absolute paths, a relative entry taken from `cwd`. Our own secrets are always on it. */
export const deniedPathsIn = (system: System, cwd: string): string[] => [
  ...system.settings.current.deniedPaths.map((entry) => resolve(cwd, expand(entry, system))),
  ...["config", "run"].map((folder) => join(system.root, folder)),
];

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** With links followed, as far as the path exists: a file about to be written does not yet. */
function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

export function isDenied(path: string, deniedPaths: string[]): boolean {
  const real = realPath(path);
  return deniedPaths.some((denied) => isInside(denied, path) || isInside(realPath(denied), real));
}
