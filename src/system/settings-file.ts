import { existsSync, readFileSync } from "node:fs";
import { messageOf } from "../core/failure.ts";
import { load } from "../core/lazy.ts";
import { type Env, resolveSettings, type SettingName, type Settings, UNREADABLE } from "../core/settings.ts";
import { parseJsonc, repeatedKeys } from "./jsonc.ts";

/** The one settings file. It is read on each use, so an edit by hand or by another Pi holds from the next prompt. */
export class SettingsFile {
  readonly path: string;
  readonly #env: Env;
  #last?: { source: string; settings: Settings; problems: string[] };

  constructor(path: string, env: Env) {
    this.path = path;
    this.#env = env;
  }

  get current(): Settings {
    return this.#read().settings;
  }

  /** What is wrong with the file or the variables, each with its fix. */
  get problems(): string[] {
    return this.#read().problems;
  }

  /** Saves values (`undefined` removes one). A function is given the settings as they stand under the lock. */
  async save(changes: Changes | ((settings: Settings) => Changes)): Promise<void> {
    const { editSettings } = await load(() => import("./settings-edit.ts"));
    await editSettings(this.path, () => (typeof changes === "function" ? changes(this.current) : changes));
  }

  #read(): { settings: Settings; problems: string[] } {
    let source = "";
    try {
      source = existsSync(this.path) ? new TextDecoder().decode(readFileSync(this.path)) : "";
      if (source !== this.#last?.source) {
        const { settings, problems } = resolveSettings(parseJsonc(source, this.path), this.#env);
        this.#last = { source, settings, problems: [...repeatedKeys(source, this.path), ...problems] };
      }
      return this.#last;
    } catch (error) {
      if (this.#last?.source) {
        return {
          settings: this.#last.settings,
          problems: [`${messageOf(error)} Until it is fixed, the earlier settings hold.`],
        };
      }
      // Caution about isolation or routes can stop all work, so it is kept for a file that mentions them.
      const { settings: cautious, problems } = resolveSettings(UNREADABLE, this.#env);
      const { isolation, routes } = resolveSettings(undefined, this.#env).settings;
      const hasRoutes = /routes/i.test(source) && !routes;
      const settings: Settings = {
        ...cautious,
        isolation: /worktree/i.test(source) ? cautious.isolation : isolation,
        routes: hasRoutes ? cautious.routes : routes,
      };
      const narrowed = hasRoutes ? ", the tools use only Gemini CLI," : "";
      const broken = `${messageOf(error)} Until it is fixed, defaults apply${narrowed} and chat asks before using a tool.`;
      return { settings, problems: [broken, ...problems] };
    }
  }
}

export type Changes = { [Name in SettingName]?: Settings[Name] | undefined };
