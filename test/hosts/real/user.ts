// Someone with a scratch home and an exported key, who follows docs/hosts.md.
import { cpSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { execa } from "execa";
import { whichCommandSync } from "which-command";
import manifest from "../../../package.json" with { type: "json" };
import { sandbox } from "../../support/fixtures.ts";
import { installLines } from "../../support/manual.ts";
import { PACKAGE, type SandboxOptions } from "../../support/sandbox.ts";

export async function userWithCommand(options: SandboxOptions) {
  const box = await sandbox(options);
  const [clone, prefix] = [join(box.home, "pi-gemini"), join(box.home, "npm")];
  box.env.PATH = [join(prefix, "bin"), process.env.HOSTS_BIN, box.env.PATH, dirname(whichCommandSync("npm"))].join(
    delimiter,
  );

  const run = async (line: string, { cwd = box.project, env = {}, input = "" } = {}): Promise<string> =>
    (await execa("sh", ["-ec", line], { cwd, env: { ...box.env, ...env }, extendEnv: false, input, all: true })).all;
  const inClone = (line: string, options = {}) => run(line, { ...options, cwd: clone });

  // A built clone stands in for the lines that need the registry or a person. `npm run test:install` runs npm's.
  for (const name of ["package.json", ...manifest.files]) {
    cpSync(join(PACKAGE, name), join(clone, name), { recursive: true });
  }
  const [link] = /^npm install --global .*/m.exec(installLines("Install the command"));
  await inClone(link, {
    env: { npm_config_prefix: prefix, npm_config_ignore_scripts: "true", npm_config_offline: "true" },
  });
  return { box, run, inClone };
}

export type User = Awaited<ReturnType<typeof userWithCommand>>;
