import { join } from "node:path";
import { messageOf } from "../core/failure.ts";
import { uniformPolicy } from "../core/policy.ts";
import type { Changes, Env, Settings, SettingsStore } from "../core/settings.ts";
import { parseSettings, readSettingsText } from "./parse.ts";
import { type Resolved, resolveSettings } from "./resolve.ts";

export const settingsPathIn = (root: string): string => join(root, "config", "settings.json");

/** What holds in place of a file that cannot be parsed, beside the refusal of every request. */
const WHILE_BROKEN: Partial<Settings> = { chatPolicy: uniformPolicy(false), resultStorage: "memory" };

interface Reading extends Resolved {
  fault?: string;
  isOutdated?: boolean;
}

/** The one settings file. It is read on each use, so an edit by hand or by another Pi holds from the next request. */
export class SettingsFile implements SettingsStore {
  readonly path: string;
  readonly #env: Env;
  #last?: Reading & { source: string };
  #saves = 0;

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

  get fault(): string | undefined {
    return this.#read().fault;
  }

  async save(changes: Changes | ((settings: Settings) => Changes)): Promise<void> {
    const { editSettings } = await import("./edit.ts");
    await editSettings(this.path, changes);
    this.#saves++;
  }

  pinned(): SettingsStore {
    let pin = { reading: this.#read(), saves: this.#saves };
    const read = (): Reading => {
      if (pin.saves !== this.#saves) pin = { reading: this.#read(), saves: this.#saves };
      return pin.reading;
    };
    const store: SettingsStore = {
      path: this.path,
      get current() {
        return read().settings;
      },
      get problems() {
        return read().problems;
      },
      get fault() {
        return read().fault;
      },
      save: (changes) => this.save(changes),
      migrate: () => this.migrate(),
      pinned: () => store,
    };
    return store;
  }

  async migrate(): Promise<void> {
    const { isOutdated, problems } = this.#read();
    // A file that cannot be written is read the same way each time.
    if (isOutdated && problems.length === 0) await this.save({}).catch(() => {});
  }

  #read(): Reading {
    try {
      const source = readSettingsText(this.path);
      if (source !== this.#last?.source) {
        const { text, file } = parseSettings(source, this.path);
        this.#last = { source, isOutdated: text !== source, ...resolveSettings(file, this.#env) };
      }
      return this.#last;
    } catch (error) {
      const fault = `${messageOf(error)} Until the settings are fixed, nothing is sent to Google and no file is read.`;
      const { settings, problems } = resolveSettings(undefined, this.#env);
      return { settings: { ...settings, ...WHILE_BROKEN }, problems: [fault, ...problems], fault };
    }
  }
}
