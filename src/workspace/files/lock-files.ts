import { posix } from "node:path";

/** Those whose names do not end in `.lock`, `.lockb` or `.lockfile`. */
const OTHER_NAMES = new Set([
  ...["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json", "conda-lock.yml"],
  ...["go.sum", "go.work.sum", "Package.resolved", "Cartfile.resolved", ".terraform.lock.hcl", "pylock.toml"],
]);

/** A package manager's record of exact versions, which is long and says little. `path` is written with `/`. */
export const isLockFile = (path: string): boolean =>
  /\.lock(b|file)?$/.test(path) || OTHER_NAMES.has(posix.basename(path));
