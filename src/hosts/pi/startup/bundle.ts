// Pi's own loader would transpile the bundle, and Node's would import a second copy of Pi from disk. So the bundle is
// a function, which Node loads and which is handed the modules that Pi supplies.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { packagePath } from "../../../runtime/package-files.ts";

type Extension = typeof import("../extension.ts");
type Bundle = (require: (name: string) => unknown, bundleUrl: string) => Extension;

export async function importExtension(): Promise<Extension> {
  const supplied: Record<string, unknown> = {
    sdk: await import("../sdk.ts"),
    typebox: await import("typebox"),
    "typebox/compile": await import("typebox/compile"),
    "typebox/value": await import("typebox/value"),
  };
  const path = packagePath("dist/pi.cjs");
  const requireFromDisk = createRequire(path);
  // So that `/reload` picks up a new build.
  delete requireFromDisk.cache[path];
  const evaluate: Bundle = requireFromDisk(path);
  return evaluate((name) => supplied[name] ?? requireFromDisk(name), pathToFileURL(path).href);
}
