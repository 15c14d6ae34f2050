import { existsSync } from "node:fs";
import { mkdir, readFile, realpath, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import { lock } from "proper-lockfile";
import { messageOf } from "../core/failure.ts";
import { isRecord, keyLike } from "../core/setting-types.ts";
import { SETTINGS, type SettingName } from "../core/settings.ts";
import { parseJsonc } from "./jsonc.ts";

/** The version of the file's format. A file without one is version 1. */
const FORMAT_VERSION = 1;

/** Edits the file in place, under a lock, keeping comments and unknown keys. A broken file is left alone. */
export async function editSettings(path: string, changes: () => Partial<Record<SettingName, unknown>>): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const release = await lock(path, {
    realpath: false,
    retries: { retries: 600, minTimeout: 10, maxTimeout: 100, randomize: true },
    // The default throws from a timer, which would take Pi down.
    onCompromised: () => {},
  });
  try {
    // Renaming over a link would cut the file loose from the user's dotfiles.
    const target = existsSync(path) ? await realpath(path) : path;
    let source = existsSync(target) ? new TextDecoder().decode(await readFile(target)) : "";
    if (source.trim() === "") source = `{\n  "version": ${FORMAT_VERSION}\n}\n`;
    for (const [name, value] of Object.entries(changes())) {
      // An older policy's `mode` would override the flags that are saved beside it.
      if (name.endsWith("Policy")) {
        source = withValue(source, path, `${SETTINGS[name as SettingName].key}.mode`, undefined);
      }
      source = withValue(source, path, SETTINGS[name as SettingName].key ?? name, value);
    }
    await writeFile(`${target}.new`, source, { mode: 0o600, flush: true });
    await rename(`${target}.new`, target);
  } catch (error) {
    throw new Error(`Nothing was saved. ${messageOf(error)}`);
  } finally {
    await release();
  }
}

function withValue(source: string, file: string, key: string, value: unknown): string {
  // Follow the file's own spelling of each name, or a save would add a twin in another letter case.
  let saved = parseJsonc(source, file);
  const path = key.split(".").map((name) => {
    const spelled = (isRecord(saved) && keyLike(saved, name)) || name;
    saved = isRecord(saved) ? saved[spelled] : undefined;
    return spelled;
  });
  if (JSON.stringify(saved) === JSON.stringify(value)) return source;
  // An object is saved field by field, so that comments and unknown keys inside it stay.
  if (isRecord(saved) && isRecord(value)) {
    return Object.entries(value).reduce(
      (text, [name, field]) => withValue(text, file, `${key}.${name}`, field),
      source,
    );
  }
  const formattingOptions = { insertSpaces: !/^\t/m.test(source), tabSize: 2 };
  return applyEdits(source, modify(source, path, value, { formattingOptions }));
}
