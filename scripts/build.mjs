// Bundles the source into dist/, which is what every host runs.
// npm runs this on install, so it is JavaScript and uses no dev dependency.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { chardetng } from "./chardetng.mjs";
import { licenceNotices, packageFolder } from "./licences.mjs";

const ROOT = join(import.meta.dirname, "..");
const DIST = join(ROOT, "dist");

/** Files of dependencies that are read at run time, through `assetPath`. */
const ASSETS = [
  { name: "@firecrawl/anydoc-wasm", path: "anydoc_wasm_bg.wasm" },
  { name: "chardetng-wasm", path: "dist/chardetng_wasm_bg.wasm" },
  { name: "pdfjs-dist", path: "cmaps" },
];

const COMMON = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: "node",
  target: "node22",
  minifyWhitespace: true,
  minifySyntax: true,
  logLevel: "warning",
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
};

/** For every host but Pi, and for converter processes. It holds its dependencies, since GSD-2 installs none. */
const buildPrograms = () =>
  build({
    ...COMMON,
    entryPoints: {
      converter: "src/hosts/converter/main.ts",
      gsd: "src/hosts/gsd/extension.ts",
      mcp: "src/hosts/mcp/main.ts",
      shell: "src/hosts/shell/main.ts",
    },
    outdir: DIST,
    format: "esm",
    splitting: true,
    // Pi supplies `typebox` itself, and warns about a package that depends on it by that name.
    alias: { ...COMMON.alias, typebox: "typebox-bundled" },
    // Bundled CommonJS packages still require Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    plugins: [chardetng],
    metafile: true,
  });

/** Pi's bundle holds these packages: two that every start needs, and one that only a bundle can load. */
const HELD_FOR_PI = /^(jsonc-parser|html-encoding-sniffer|chardetng-wasm)\b/;

const externalToPi = {
  name: "external-to-pi",
  setup(build) {
    build.onResolve({ filter: /^\..*\/sdk\.ts$/ }, () => ({ path: "sdk", external: true }));
    build.onResolve({ filter: /^[@a-z][^\\]*$/ }, ({ path, importer }) =>
      importer.endsWith(".ts") && !HELD_FOR_PI.test(path) ? { path, external: true } : undefined,
    );
  },
};

/** For Pi: our own code as one function, to which src/hosts/pi/startup/bundle.ts passes Pi's packages. */
const buildPi = () =>
  build({
    ...COMMON,
    entryPoints: ["src/hosts/pi/extension.ts"],
    outfile: join(DIST, "pi.cjs"),
    format: "cjs",
    banner: { js: 'module.exports = (function (require, bundleUrl) { "use strict"; const module = {};' },
    footer: { js: "return module.exports; });" },
    define: { "import.meta.url": "bundleUrl" },
    plugins: [externalToPi, chardetng],
  });

/** Two ways to load a package work from source, but fail in the bundle, and only once their line runs. */
function checkImports(inputs) {
  const isOfCommonJs = ({ kind, path }) => kind === "dynamic-import" && inputs[path]?.format === "cjs";
  for (const [file, { imports }] of Object.entries(inputs)) {
    if (!file.startsWith("src/")) continue;
    if (imports.some(isOfCommonJs) || readFileSync(join(ROOT, file), "utf8").includes("createRequire(")) {
      throw new Error(`${file} must load CommonJS packages with a static import. To load one late, import() its user.`);
    }
  }
}

rmSync(DIST, { recursive: true, force: true });
const { inputs } = (await buildPrograms()).metafile;
checkImports(inputs);
const assets = ASSETS.map(({ name, path }) => ({ from: join(packageFolder(name), path), to: join(name, path) }));
for (const { from, to } of assets) cpSync(from, join(DIST, "assets", to), { recursive: true });
const bundled = [...Object.keys(inputs).map((file) => join(ROOT, file)), ...assets.map(({ from }) => from)];
writeFileSync(join(DIST, "THIRD-PARTY-NOTICES.txt"), licenceNotices(bundled));
// This is last, because Pi takes its presence to mean that the build is whole.
await buildPi();
