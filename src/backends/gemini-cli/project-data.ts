// Gemini CLI keeps the logs and long tool outputs of each folder that it runs in under ~/.gemini/tmp/<slug>.
import { mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { readGeminiFile } from "../../accounts/cli-files.ts";
import { digestOf } from "../../core/digest.ts";
import type { PrivateFolder } from "../../runtime/processes/children.ts";

/** The data folder that the CLI has registered for `cwd`. `home` is its `.gemini` folder. */
export function projectDataFolder(home: string, cwd: string): string | undefined {
  const { projects = {} }: { projects?: Record<string, string> } = readGeminiFile(join(home, "projects.json"));
  // The CLI may have resolved links, and on Windows it lowers the case.
  const spellings = [cwd, realpathSync(cwd)].flatMap((path) => [path, path.toLowerCase()]);
  const slug = spellings.map((path) => projects[path]).find(Boolean);
  return slug && /^[\w-]+$/.test(slug) ? join(home, "tmp", slug) : undefined;
}

/**
 * Makes the data folder for a private folder before the CLI would, so that it is never readable by others and goes
 * with the private folder, however Pi ends.
 */
export function claimProjectData(home: string, folder: PrivateFolder): string {
  const name = basename(folder.path);
  const registered = projectDataFolder(home, folder.path);
  const isOurs = registered !== undefined && basename(registered).startsWith(name);
  const data = isOurs ? registered : join(home, "tmp", `${name}-${digestOf(folder.path).slice(0, 8)}`);
  // Private folders are reused, so this may hold what an earlier run left.
  rmSync(data, { recursive: true, force: true });
  mkdirSync(data, { recursive: true, mode: 0o700 });
  folder.adopt(data);
  // The CLI takes a data folder whose marker names its working directory.
  writeFileSync(join(data, ".project_root"), folder.path);
  return data;
}
