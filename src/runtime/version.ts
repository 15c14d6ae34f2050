import { readFileSync } from "node:fs";
import { packagePath } from "./package-files.ts";

/** This package's version, as it introduces itself to other programs. */
export const packageVersion = (): string => JSON.parse(readFileSync(packagePath("package.json"), "utf8")).version;
