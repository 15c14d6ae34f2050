#!/usr/bin/env node
// Starts the bundle that scripts/build.mjs makes. Any version of Node can parse this, and so say that it is too old.
const { existsSync } = require("node:fs");
const { dirname, join } = require("node:path");

const folder = dirname(__dirname);
const [major, minor] = process.versions.node.split(".").map(Number);
const args = process.argv.slice(2);
const bundle = args.length === 1 && args[0] === "mcp" ? "mcp.js" : "shell.js";

if (major < 22 || (major === 22 && minor < 19)) {
  console.error(`pi-gemini needs Node 22.19 or later, and this is ${process.versions.node}.`);
  process.exitCode = 1;
} else if (!existsSync(join(folder, "dist", bundle))) {
  console.error(`pi-gemini has not been built. In ${folder}, run: npm install --omit=dev && npm run build`);
  process.exitCode = 1;
} else {
  // Node would create a missing folder for all to read, so the cache waits until the first use has made ours.
  const root = join(require("node:os").homedir(), ".pi", "gemini-acp");
  if (existsSync(root)) require("node:module").enableCompileCache(join(root, "compile-cache"));
  // Node 22 would warn at every start that its SQLite is experimental.
  process.removeAllListeners("warning");
  import(`../dist/${bundle}`).then(({ main }) => main(args));
}
