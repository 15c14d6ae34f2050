// Pi's loader resolves, reads and compiles each TypeScript file at every start, and transpiles it at the first.
// Node loads the same code as a bundle, which `scripts/build.mjs` makes on install, several times faster.
import { existsSync, readdirSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

type Extension = typeof import("./extension.ts");
type Bundle = (require: (name: string) => unknown, bundleUrl: URL) => Extension;

const PACKAGE = fileURLToPath(new URL("../../..", import.meta.url));
/** The name holds a hash of the contents, so that `/reload` picks up a new build. */
const ENTRY = /^pi-[A-Z\d]{8}\.cjs$/;
/** Where `pi install` clones to. Pi resets and builds such a clone at each update. */
const INSTALLED_BY_PI = /[\\/]\.pi[\\/](agent[\\/])?git[\\/]/;

/** The bundle's entry file, unless there is none, as where install scripts are off, or the source has changed since. */
export function currentBundle(): string | undefined {
  const dist = join(PACKAGE, "dist");
  const name = existsSync(dist) ? readdirSync(dist).find((file) => ENTRY.test(file)) : undefined;
  if (!name) return undefined;
  const entry = join(dist, name);
  // Only the user's own clone is edited. In an unpacked tarball, the files' times say nothing.
  const mayBeEdited = existsSync(join(PACKAGE, ".git")) && !INSTALLED_BY_PI.test(PACKAGE);
  const isStale = mayBeEdited && hasChangedSince(join(PACKAGE, "src"), statSync(entry).mtimeMs);
  return isStale ? undefined : entry;
}

const hasChangedSince = (folder: string, time: number): boolean =>
  readdirSync(folder, { withFileTypes: true }).some((file) => {
    const path = `${folder}/${file.name}`;
    return file.isDirectory() ? hasChangedSince(path, time) : statSync(path).mtimeMs > time;
  });

export async function importExtension(): Promise<Extension> {
  const bundle = currentBundle();
  if (!bundle) return import("./extension.ts");
  // Only Pi's loader can import the modules that Pi supplies, so the bundle is handed them.
  const supplied: Record<string, unknown> = {
    sdk: await import("./sdk.ts"),
    typebox: await import("typebox"),
    "typebox/compile": await import("typebox/compile"),
    "typebox/value": await import("typebox/value"),
  };
  const requireFromDisk = createRequire(bundle);
  const evaluate: Bundle = requireFromDisk(bundle);
  return evaluate((name) => supplied[name] ?? requireFromDisk(name), pathToFileURL(bundle));
}
