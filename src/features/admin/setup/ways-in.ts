// The ways to give Gemini CLI's provider an account. Each asks its questions, and saves nothing.

import type { GeminiSignIn } from "../../../accounts/credentials.ts";
import { sdkKey } from "../../../accounts/key-sources.ts";
import { unquoted } from "../../../core/text.ts";
import type { Questions } from "../../../core/ui.ts";
import type { Runtime } from "../../../runtime/runtime.ts";

export interface WayIn {
  signIn: GeminiSignIn;
  label: string;
  /** The account's name, unless the user gives another. */
  name: string;
  /** Resolves to the account's variables, or to nothing on Esc. */
  ask(ui: Required<Questions>, runtime: Runtime): Promise<Record<string, string> | undefined>;
}

/** A Cloud project's id, which in an organisation may start with its domain. */
const PROJECT_ID = /^([a-z0-9.-]+:)?[a-z][a-z0-9-]*$/;
const NOT_A_PROJECT = "A project id looks like my-project-123. The project's name or number will not do.";

/** Asks again, with the reason, for as long as `faultIn` finds one. */
export async function askUntilValid(
  ask: (title: string) => Promise<string | undefined>,
  title: string,
  faultIn: (answer: string) => string | undefined,
): Promise<string | undefined> {
  for (let shown = title; ; ) {
    const typed = await ask(shown);
    if (typed === undefined) return undefined;
    const fault = faultIn(unquoted(typed));
    if (!fault) return unquoted(typed);
    shown = `${title}\n\n${fault}`;
  }
}

/** People paste the whole line from a shell or a `.env` file. */
const keyIn = (pasted: string): string => unquoted(pasted.replace(/^(export\s+)?\w+_KEY\s*=/, ""));

const apiKey: WayIn = {
  signIn: "api-key",
  label: "Paste an API key (nothing to install)",
  name: "key",
  async ask(ui) {
    const pasted = await askUntilValid(
      (title) => ui.input(title, { isSecret: true }),
      "Paste your Gemini API key\nGet one at https://aistudio.google.com/apikey. It is saved in a file that only you can read.",
      (pasted) =>
        /^[!-~]+$/.test(keyIn(pasted)) ? undefined : "A key is one word of plain letters, digits and signs.",
    );
    return pasted === undefined ? undefined : { GEMINI_API_KEY: keyIn(pasted) };
  },
};

const codeAssist: WayIn = {
  signIn: "code-assist",
  label: "Sign in with a Code Assist licence (needs Gemini CLI)",
  name: "licence",
  async ask(ui, { env }): Promise<Record<string, string> | undefined> {
    const exported = env.GOOGLE_CLOUD_PROJECT;
    const project = await askUntilValid(
      ui.input,
      `Which Google Cloud project holds the licence?\nType its id, or press Enter ${exported ? `for ${exported}` : "if you were given none"}.`,
      (project) => (project === "" || PROJECT_ID.test(project) ? undefined : NOT_A_PROJECT),
    );
    if (project === undefined) return undefined;
    return project ? { GOOGLE_CLOUD_PROJECT: project } : {};
  },
};

const cloud: WayIn = {
  signIn: "cloud",
  label: "Use a Google Cloud project (Vertex AI; needs gcloud's sign-in)",
  name: "cloud",
  async ask(ui, { env }) {
    const exported = env.GOOGLE_CLOUD_PROJECT ?? "";
    const project = await askUntilValid(
      ui.input,
      `Which Google Cloud project pays?\nType its id${exported && `, or press Enter for ${exported}`}.`,
      (project) => (PROJECT_ID.test(project || exported) ? undefined : NOT_A_PROJECT),
    );
    if (project === undefined) return undefined;
    const usual = env.GOOGLE_CLOUD_LOCATION || "global";
    const location = await askUntilValid(ui.input, `In which location?\nPress Enter for ${usual}.`, (location) =>
      /^[a-z0-9-]*$/.test(location) ? undefined : "A location looks like global or europe-west4.",
    );
    if (location === undefined) return undefined;
    // An exported key would be billed in place of the project.
    return { GOOGLE_CLOUD_PROJECT: project || exported, GOOGLE_CLOUD_LOCATION: location || usual, GOOGLE_API_KEY: "" };
  },
};

const exportedKey = (key: string): WayIn => ({
  ...apiKey,
  label: "Use the key in GOOGLE_API_KEY (saves a copy; nothing to install)",
  ask: async () => ({ GEMINI_API_KEY: key }),
});

export function waysIn(runtime: Runtime): WayIn[] {
  const key = sdkKey(runtime);
  return [apiKey, ...(key ? [exportedKey(key)] : []), codeAssist, cloud];
}
