import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/failure.ts";
import type { Changes, Env, SettingName, Settings, SettingsStore } from "../core/settings.ts";
import { readTextFile } from "../runtime/text-file.ts";
import { parseJsonc, repeatedKeys } from "./jsonc.ts";
import { type Resolved, resolveSettings, SETTING_NAMES } from "./resolve.ts";
import { ALWAYS_TIGHTENED, restrictionOn } from "./restrictions.ts";
import { SETTINGS } from "./schema.ts";

export const settingsPathIn = (root: string): string => join(root, "config", "settings.json");

/** The one settings file. It is read on each use, so an edit by hand or by another Pi holds from the next prompt. */
export class SettingsFile implements SettingsStore {
  readonly path: string;
  readonly #env: Env;
  #last?: Resolved & { source: string };

  constructor(path: string, env: Env) {
    this.path = path;
    this.#env = env;
  }

  get current(): Settings {
    return this.#read().settings;
  }

  get problems(): string[] {
    return this.#read().problems;
  }

  async save(changes: Changes | ((settings: Settings) => Changes)): Promise<void> {
    const { editSettings } = await import("./edit.ts");
    await editSettings(this.path, changes);
  }

  async migrate(): Promise<void> {
    const { migration, problems } = this.#read();
    // A file that cannot be written is read the same way each time.
    if (migration && problems.length === 0) await this.save(migration).catch(() => {});
  }

  #read(): Resolved {
    try {
      const source = existsSync(this.path) ? readTextFile(this.path) : "";
      if (source !== this.#last?.source) this.#last = { source, ...this.#resolve(source) };
      return this.#last;
    } catch (error) {
      return this.#whileBroken(messageOf(error));
    }
  }

  #resolve(source: string): Resolved {
    const { settings, problems, migration } = resolveSettings(parseJsonc(source, this.path), this.#env);
    const repeated = repeatedKeys(source, this.path);
    // Of a key that is there twice, the one that is ignored may be the stricter.
    const inDoubt = SETTING_NAMES.filter((name) => {
      const key = `${SETTINGS[name].key?.toLowerCase()}.`;
      const isRepeated = repeated.some(({ path }) => key.startsWith(`${path}.`) || path.startsWith(key));
      return isRepeated && restrictionOn(name)?.mention.test(source);
    });
    return {
      settings: this.#tightened(settings, inDoubt).settings,
      problems: [...repeated.map(({ problem }) => problem), ...problems],
      migration,
    };
  }

  #whileBroken(cause: string): Resolved {
    const earlier = this.#last?.source ? this.#last.settings : undefined;
    const defaults = resolveSettings(undefined, this.#env);
    const words = this.#asciiWords();
    const inDoubt = SETTING_NAMES.filter(
      (name) =>
        words === undefined ||
        restrictionOn(name)?.mention.test(words) ||
        (!earlier && ALWAYS_TIGHTENED.includes(name)) ||
        // The key that the file holds is not known, and no other may be billed in its place.
        (!earlier && name === "accounts" && /\bapiKey\b/i.test(words)),
    );
    const { settings, effects } = this.#tightened(earlier ?? defaults.settings, inDoubt);
    const exceptions = effects.length > 0 ? `, except that ${new Intl.ListFormat("en-GB").format(effects)}` : "";
    const problem = `${cause} Until it is fixed, ${earlier ? "the earlier settings hold" : "defaults apply"}${exceptions}.`;
    return { settings, problems: [problem, ...defaults.problems] };
  }

  /** Enough to tell which settings the file names, in any encoding. `undefined` if it cannot be opened. */
  #asciiWords(): string | undefined {
    try {
      return readFileSync(this.path, "latin1").replaceAll("\0", "");
    } catch {
      return undefined;
    }
  }

  /** Tightens the restrictions among `names`, but for those that a variable overrides. */
  #tightened(known: Settings, names: SettingName[]): { settings: Settings; effects: string[] } {
    const settings: Record<string, unknown> = { ...known };
    const effects = new Set<string>();
    for (const name of names) {
      const restriction = restrictionOn(name);
      const variable = SETTINGS[name].env;
      if (!restriction || (variable && this.#env[variable])) continue;
      settings[name] = restriction.tighten(known[name]);
      if (JSON.stringify(settings[name]) !== JSON.stringify(known[name])) effects.add(restriction.effect);
    }
    return { settings: settings as Settings, effects: [...effects] };
  }
}
