// chardetng-wasm imports its WebAssembly as a module. Bun cannot do that, and Node prints a warning.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FILES = join(import.meta.dirname, "../src/runtime/package-files.ts");

/** A script with the same exports, which loads the file from the bundle's assets. */
function loaderOf(path) {
  const names = WebAssembly.Module.exports(new WebAssembly.Module(readFileSync(path))).map(({ name }) => name);
  return `
    import { readFileSync } from "node:fs";
    import { assetPath } from ${JSON.stringify(PACKAGE_FILES)};
    import * as glue from "./chardetng_wasm_bg.js";
    const compiled = new WebAssembly.Module(readFileSync(assetPath("chardetng-wasm/dist/chardetng_wasm_bg.wasm")));
    // The two import each other, so the glue may not have run yet.
    const imports = { "./chardetng_wasm_bg.js": { __wbindgen_throw: (...args) => glue.__wbindgen_throw(...args) } };
    export const { ${names} } = new WebAssembly.Instance(compiled, imports).exports;`;
}

export const chardetng = {
  name: "chardetng",
  setup: (build) => build.onLoad({ filter: /chardetng_wasm_bg\.wasm$/ }, ({ path }) => ({ contents: loaderOf(path) })),
};
