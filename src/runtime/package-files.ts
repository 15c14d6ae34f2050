// Where this package's own files are. Hosts run the bundle in dist/, and tests import the source.
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const IS_SOURCE = import.meta.url.endsWith(".ts");

export const PACKAGE_FOLDER = fileURLToPath(new URL(IS_SOURCE ? "../.." : "..", import.meta.url));

export const packagePath = (path: string): string => join(PACKAGE_FOLDER, path);

/** A dependency's data file or folder, which `ASSETS` in scripts/build.mjs must list. */
export const assetPath = (path: string): string => packagePath(join(IS_SOURCE ? "node_modules" : "dist/assets", path));

export const CONVERTER_PROGRAM = packagePath(IS_SOURCE ? "src/hosts/converter/main.ts" : "dist/converter.js");
