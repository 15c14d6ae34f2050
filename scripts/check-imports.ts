// Fails on an import against the direction drawn in docs/architecture.md, on a cycle, and on an unused export.
import { globSync, readFileSync } from "node:fs";
import { dirname, join, normalize, relative, sep } from "node:path";

/** A folder may import those after it. */
const LAYERS = [
  "index.ts",
  "hosts",
  "app.ts",
  "features",
  "toolbox",
  "sessions",
  "archive",
  "citations",
  "web",
  "documents",
  "workspace",
  "routing",
  "backends",
  "accounts",
  "settings",
  "runtime",
  "core",
];
const PI_IMPORTER = normalize("src/hosts/pi/sdk.ts");

const rankOf = (file: string): number => LAYERS.indexOf(relative("src", file).split(sep)[0] ?? "");

/** Type-only and dynamic imports count too. */
const specifiersIn = (file: string): string[] =>
  [...readFileSync(file, "utf8").matchAll(/(?:from |import\(|^import )"([^"]+)"/gm)].map(([, name = ""]) => name);

const SOURCES = globSync("src/**/*.ts");
const IMPORTS = new Map(
  SOURCES.map((file) => [
    file,
    specifiersIn(file).flatMap((name) => (/^\..*\.ts$/.test(name) ? join(dirname(file), name) : [])),
  ]),
);

function misdirected(file: string): string[] {
  if (rankOf(file) < 0) return [`${file}: its folder has no place in the order of imports`];
  const upward = (IMPORTS.get(file) ?? []).filter((imported) => rankOf(imported) < rankOf(file));
  const ofPi = specifiersIn(file).filter((name) => name.startsWith("@earendil-works/") && file !== PI_IMPORTER);
  return [...upward, ...ofPi].map((imported) => `${file} may not import ${imported}`);
}

function cycles(): string[] {
  const visited = new Set<string>();
  const visit = (file: string, path: string[]): string[] => {
    if (path.includes(file)) return [`Cycle: ${[...path.slice(path.indexOf(file)), file].join(" -> ")}`];
    if (visited.has(file)) return [];
    visited.add(file);
    return (IMPORTS.get(file) ?? []).flatMap((imported) => visit(imported, [...path, file]));
  };
  return SOURCES.flatMap((file) => visit(file, []));
}

const WORDS = new Map(
  globSync("{src,test,bench,scripts,bin}/**/*.{ts,cjs}").map((file) => [
    file,
    new Set(readFileSync(file, "utf8").match(/\w+/g)),
  ]),
);

function unusedExports(file: string): string[] {
  const exported = readFileSync(file, "utf8").matchAll(/^export (?:async |abstract )?(?:function|const|class) (\w+)/gm);
  return [...exported]
    .filter(([, name = ""]) => ![...WORDS].some(([other, words]) => other !== file && words.has(name)))
    .map(([, name]) => `${file}: no other file uses ${name}`);
}

const found = [...SOURCES.flatMap(misdirected), ...cycles(), ...SOURCES.flatMap(unusedExports)];
console.log(found.join("\n") || "Imports run in the right direction, with no cycles, and every export is used.");
process.exitCode = found.length > 0 ? 1 : 0;
