// Installs the package as users do, from a tarball, a git address and a folder, and uses each copy in every host.
// It is apart from `npm test` because npm fetches the dependencies.
import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, existsSync, globSync, readFileSync, symlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { setup as buildIfStale } from "../test/support/build.ts";
import { order, SUBAGENTS } from "../test/support/chat.ts";
import { installInGsd } from "../test/support/gsd.ts";
import { runPi } from "../test/support/pi.ts";
import { createSandbox, PACKAGE, PI, type Sandbox } from "../test/support/sandbox.ts";
import { SANDBOX, SOURCE, useInEveryHost } from "./use-install.ts";

const SHIPPED =
  /^((agents|bin|dist|src|docs|plugin|\.claude-plugin|\.agents)\/|((README|CHANGELOG|CONTRIBUTING)\.md|LICENSE|(package|server|extension-manifest)\.json)$)/;

/** Only an install gets the real npm configuration and cache. */
const install = (box: Sandbox, file: string, ...args: string[]) =>
  execa(file, args, {
    cwd: box.project,
    extendEnv: false,
    env: {
      npm_config_userconfig: join(homedir(), ".npmrc"),
      npm_config_cache: join(homedir(), ".npm"),
      ...process.env,
      npm_config_prefer_offline: "true",
      npm_config_audit: "false",
      npm_config_local_prefix: undefined,
      HOME: box.home,
      PI_CODING_AGENT_DIR: undefined,
    },
  });

const piInstall = (box: Sandbox, source: string) => install(box, process.execPath, PI, "install", source);

function assertProductionOnly(modules: string): void {
  assert.ok(existsSync(join(modules, "execa")), `${modules} holds the dependencies.`);
  const strays = ["vitest", "typebox", "@earendil-works/pi-ai", "@earendil-works/pi-coding-agent"];
  assert.deepEqual(
    strays.filter((name) => existsSync(join(modules, name))),
    [],
    "Neither Pi nor a dev dependency came with it.",
  );
}

async function assertAgentsAreFound(box: Sandbox): Promise<void> {
  const { stdout } = await runPi(box, order("subagent", { action: "list" }), {
    extensions: [SUBAGENTS],
    args: ["--gemini-tools", "direct"],
  });
  assert.match(stdout, /gemini-explorer.*gemini-worker/s);
}

async function fromTarball(box: Sandbox): Promise<void> {
  // Its `prepare` script would rebuild dist/ under any tests that are running. The git install runs that script.
  await buildIfStale();
  const flags = ["--json", "--ignore-scripts", "--pack-destination", box.root];
  const { stdout } = await execa("npm", ["pack", ...flags], { cwd: PACKAGE });
  const [{ filename, files }] = Object.values<{ filename: string; files: { path: string }[] }>(JSON.parse(stdout));
  const strays = files.map(({ path }) => path).filter((path) => !SHIPPED.test(path));
  assert.deepEqual(strays, [], "The tarball holds only what users need.");
  assert.ok(
    files.some(({ path }) => path === "dist/THIRD-PARTY-NOTICES.txt"),
    "The licence notices are shipped.",
  );
  const tarball = join(box.root, filename);

  // Plain npm, since it would install the peers that Pi tells it to skip.
  const prefix = join(box.root, "npm");
  await install(box, "npm", "install", "--prefix", prefix, tarball);
  assertProductionOnly(join(prefix, "node_modules"));
  await piInstall(box, join(prefix, "node_modules/pi-gemini"));
  await assertAgentsAreFound(box);
  // GSD-2 installs no dependencies.
  await execa("tar", ["xzf", tarball, "-C", box.home]);
  await installInGsd(box, join(box.home, "package"));

  await useInEveryHost("tarball", box, join(prefix, "node_modules/.bin/pi-gemini"));
}

/** Serves the last commit on loopback. */
async function serveGit(box: Sandbox): Promise<string> {
  await execa("git", ["clone", "--quiet", "--bare", PACKAGE, join(box.root, "git/owner/pi-gemini.git")]);
  const server = createServer((socket) => {
    const daemon = execa("git", ["daemon", "--inetd", "--export-all", `--base-path=${join(box.root, "git")}`], {
      buffer: false,
      reject: false,
    });
    socket.on("error", () => {}).pipe(daemon.stdin);
    daemon.stdout.pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `git://127.0.0.1:${(server.address() as AddressInfo).port}/owner/pi-gemini.git`;
}

async function fromGit(box: Sandbox): Promise<void> {
  await piInstall(box, `git:${await serveGit(box)}`);
  const [clone] = globSync(join(box.home, ".pi/agent/git/*/owner/pi-gemini"));
  assert.ok(clone, "Pi cloned the package into the scratch home.");
  assertProductionOnly(join(clone, "node_modules"));
  await installInGsd(box, clone);

  await together(
    useInEveryHost("git", box, join(clone, "bin/pi-gemini.cjs")),
    inSandbox((other) => fromFolder(other, clone)),
  );
}

/** Pi neither builds a folder nor installs its dependencies. This one borrows both from the git install. */
async function fromFolder(box: Sandbox, clone: string): Promise<void> {
  const folder = join(box.root, "pi-gemini");
  for (const name of ["package.json", "src"]) cpSync(join(clone, name), join(folder, name), { recursive: true });
  await piInstall(box, folder);
  const ask = (prompt: string) => runPi(box, prompt, { extensions: [], model: "google/gemini-3.8-flash" });
  assert.match((await ask("Hello")).stderr, /^pi-gemini is off: .* run: npm install --omit=dev$/);

  symlinkSync(join(clone, "node_modules"), join(folder, "node_modules"));
  assert.match((await ask("Hello")).stderr, /^pi-gemini is off: it has not been built\./);

  cpSync(join(clone, "dist"), join(folder, "dist"), { recursive: true });
  assert.match((await ask(order("gemini_search", { query: "tides" }))).stdout, SOURCE);
  console.log("folder: used in Pi, once it had its dependencies and a build.");
}

/** Each runs to its end, so that a failure of one leaves nothing of another behind. */
async function together(...checks: Promise<void>[]): Promise<void> {
  await Promise.allSettled(checks);
  await Promise.all(checks);
}

async function inSandbox(work: (box: Sandbox) => Promise<void>): Promise<void> {
  const box = await createSandbox(SANDBOX);
  await work(box).finally(box.dispose);
}

assert.doesNotMatch(
  readFileSync(join(PACKAGE, "package-lock.json"), "utf8"),
  /"resolved":/,
  "The lockfile names no registry.",
);
await together(inSandbox(fromTarball), inSandbox(fromGit));
