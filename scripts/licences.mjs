// The licences of the packages that dist/ holds copies of.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const PACKAGE_OF_FILE = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)(?!.*\.([cm]?[jt]s|map)$)/i;

/** Where a dependency is installed, which may be above this package. */
export function packageFolder(name) {
  const folders = createRequire(import.meta.url).resolve.paths(name);
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

/** A package that itself bundles others keeps their licences further down, so its whole folder is searched. */
function licenceTextsIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === "node_modules" ? [] : licenceTextsIn(path);
    return LICENCE_FILE.test(entry.name) ? readFileSync(path, "utf8").trim() : [];
  });
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = new Set(licenceTextsIn(folder));
  if (texts.size === 0) {
    const holder = author?.name ?? author ?? `the authors of ${name}`;
    texts.add(
      `Copyright (c) ${holder}. The package has no licence file. Its terms: https://spdx.org/licenses/${license}.html`,
    );
  }
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}

/** The notices of every package that one of these files belongs to. */
export function licenceNotices(files) {
  const folders = new Set(files.flatMap((file) => PACKAGE_OF_FILE.exec(file)?.[0] ?? []));
  const notices = [...new Set([...folders].map(noticeOf))].sort();
  return `${["The files in this folder include these packages.", ...notices].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}
