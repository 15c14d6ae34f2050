// Fails on an import against the direction drawn in docs/architecture.md. Biome checks for cycles.
import { globSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const MAY_IMPORT: Record<string, string[]> = {
  "index.ts": ["pi"],
  pi: ["chat", "tasks", "routing", "backends", "bridge", "system", "core"],
  chat: ["routing", "system", "core"],
  tasks: ["routing", "system", "core"],
  routing: ["system", "core"],
  backends: ["system", "core"],
  bridge: ["core"],
  system: ["core"],
  core: [],
};

const layerOf = (file: string): string => relative("src", file).split(sep)[0] ?? "";

function violations(file: string): string[] {
  const layer = layerOf(file);
  const allowed = [layer, ...(MAY_IMPORT[layer] ?? [])];
  const specifiers = readFileSync(file, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g);
  return [...specifiers]
    .map(([, specifier = ""]) => specifier)
    .filter((specifier) =>
      specifier.startsWith(".")
        ? !allowed.includes(layerOf(join(dirname(file), specifier)))
        : specifier.startsWith("@earendil-works/") && !allowed.includes("pi"),
    )
    .map((specifier) => `${file}: ${layer} may not import ${specifier}`);
}

const found = globSync("src/**/*.ts").flatMap(violations);
console.log(found.join("\n") || "Imports run in the right direction.");
process.exitCode = found.length > 0 ? 1 : 0;
