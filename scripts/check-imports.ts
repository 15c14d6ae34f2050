// Holds the source to the layout in docs/architecture.md. Unused files, exports and dependencies are knip's to find.
import { globSync, readFileSync } from "node:fs";
import { posix, sep } from "node:path";

/** A folder may import those after it. So nothing below the toolbox can take a tool's `Call`. */
const LAYERS = [
  "index.ts",
  "hosts",
  "tool-service.ts",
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

/** Hosts do not import each other, and nor do features, but for these: each with the ones that it is built on. */
const BUILT_ON: Record<string, string[]> = {
  "hosts/gsd": ["hosts/pi"],
  "features/admin": ["features/results", "features/review", "features/tools.ts"],
  "features/ask": ["features/review"],
  "features/deep-research": ["features/search"],
  "features/research": ["features/search", "features/read"],
};
/** It lists every feature's tool. */
const TOOL_LIST = "src/features/tools.ts";
const PI_IMPORTER = "src/hosts/pi/sdk.ts";
/** Ours, and those of Pi's that a message might name. */
const SLASH_COMMAND = /(?<=[\s"'`(])\/(gemini-[a-z]+|gcs[\w-]*|agy[\w-]*|login|compact|reload)(?=[\s.,;:"'`)])/g;

interface Source {
  file: string;
  text: string;
  /** As written. Type-only and dynamic imports count too. */
  specifiers: string[];
  /** Our own modules among them. */
  imports: string[];
}

function read(file: string): Source {
  const text = readFileSync(file, "utf8");
  const specifiers = [...text.matchAll(/(?:from |import\(\s*|^import )"([^"]+)"/gm)].map(([, name = ""]) => name);
  const own = specifiers.filter((name) => /^\..*\.ts$/.test(name));
  return { file, text, specifiers, imports: own.map((name) => posix.join(posix.dirname(file), name)) };
}

const rankOf = (file: string): number => LAYERS.indexOf(file.split("/")[1] ?? "");
/** The host or the feature that a file belongs to, if any. */
const ownerOf = (file: string): string | undefined => /^src\/((?:hosts|features)\/[^/]+)/.exec(file)?.[1];

function mayImport(file: string, imported: string): boolean {
  if (rankOf(imported) !== rankOf(file)) return rankOf(imported) > rankOf(file);
  const [from = "", to = ""] = [ownerOf(file), ownerOf(imported)];
  return from === to || file === TOOL_LIST || (BUILT_ON[from]?.includes(to) ?? false);
}

function faultsIn({ file, text, specifiers, imports }: Source): string[] {
  if (rankOf(file) < 0) return [`${file}: its folder has no place in the order of imports`];
  const ofPi = specifiers.filter((name) => name.startsWith("@earendil-works/") && file !== PI_IMPORTER);
  const barred = [...imports.filter((imported) => !mayImport(file, imported)), ...ofPi];
  const commands = file.startsWith("src/hosts/") ? [] : (text.match(SLASH_COMMAND) ?? []);
  return [
    ...barred.map((imported) => `${file} may not import ${imported}`),
    ...commands.map((command) => `${file} spells ${command}, which only a host may. Give a Fix (core/fix.ts).`),
  ];
}

function cyclesIn(sources: Source[]): string[] {
  const importsOf = new Map(sources.map(({ file, imports }) => [file, imports]));
  const visited = new Set<string>();
  const visit = (file: string, path: string[]): string[] => {
    if (path.includes(file)) return [`Cycle: ${[...path.slice(path.indexOf(file)), file].join(" -> ")}`];
    if (visited.has(file)) return [];
    visited.add(file);
    return (importsOf.get(file) ?? []).flatMap((imported) => visit(imported, [...path, file]));
  };
  return sources.flatMap(({ file }) => visit(file, []));
}

const sources = globSync("src/**/*.ts").map((file) => read(file.replaceAll(sep, "/")));
const found = [...sources.flatMap(faultsIn), ...cyclesIn(sources)];
console.log(found.join("\n") || "The source keeps to its layout.");
process.exitCode = found.length > 0 ? 1 : 0;
