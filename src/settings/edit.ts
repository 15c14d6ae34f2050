import { existsSync } from "node:fs";
import { mkdir, realpath, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf } from "../core/failure.ts";
import { isRecord } from "../core/json.ts";
import type { Changes, SettingName, Settings } from "../core/settings.ts";
import { withLock } from "../runtime/lock.ts";
import { withAccounts } from "./account-edit.ts";
import { withValue } from "./jsonc-edit.ts";
import { parseSettings, readSettingsText } from "./parse.ts";
import { resolveSettings, savedValue } from "./resolve.ts";
import { SETTINGS } from "./schema.ts";

/** The version of the file's format. A file without one is version 1. */
export const FORMAT_VERSION = 1;

type Edit = Changes | ((settings: Settings) => Changes);

/** Edits the file in place, under a lock, keeping comments and unknown keys. A broken file is left alone. */
export async function editSettings(path: string, edit: Edit): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await withLock(path, async () => {
    // Renaming over a link would cut the file loose from the user's dotfiles.
    const target = existsSync(path) ? await realpath(path) : path;
    const source = edited(readSettingsText(path), edit, path);
    await writeFile(`${target}.new`, source, { mode: 0o600, flush: true });
    await rename(`${target}.new`, target);
  }).catch((error: unknown) => {
    throw new Error(`Nothing was saved. ${messageOf(error)}`);
  });
}

/** The text of the file with the changes made. Whatever else it holds, readable or not, stays as it is written. */
export function edited(original: string, edit: Edit, path: string): string {
  const { text, file } = parseSettings(
    original.trim() === "" ? `{\n  "version": ${FORMAT_VERSION}\n}\n` : original,
    path,
  );
  let source = text;
  const { settings } = resolveSettings(file, {});
  const changes = typeof edit === "function" ? edit(settings) : edit;

  for (const name of Object.keys(changes) as SettingName[]) {
    const { key = name, type } = SETTINGS[name];
    const { value: saved, badSection } = savedValue(file, name);
    if (badSection) throw new Error(`${badSection} must be an object. Correct it in ${path}.`);
    const isPolicy = name === "chatPolicy" || name === "toolsPolicy";
    // A value worked out from the current one would replace what the user wrote with our stand-in for it.
    const isDerived = isPolicy ? !isRecord(saved) : typeof edit === "function";
    if (isDerived && saved !== undefined && type.parse(saved) === undefined) {
      throw new Error(`${key} must be ${type.expected}. Correct it in ${path}.`);
    }
    // A policy's first save writes out every grant, so that the file shows what holds.
    const isFirstPolicy = isPolicy && saved === undefined && changes[name];
    const value = isFirstPolicy ? { ...settings[name], ...changes[name] } : changes[name];
    const names = key.split(".");
    source =
      name === "accounts" && changes.accounts
        ? withAccounts(source, names, changes.accounts)
        : withValue(source, names, value);
  }
  return source;
}
