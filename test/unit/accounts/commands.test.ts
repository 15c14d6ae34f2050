// What the setup and accounts commands say about who pays.
import { join } from "node:path";
import { expect, test } from "vitest";
import { runAccounts } from "../../../src/features/admin/accounts.ts";
import { addAccount } from "../../../src/features/admin/setup/add-account.ts";
import { waysIn } from "../../../src/features/admin/setup/ways-in.ts";
import { adminOn } from "../../support/admin.ts";
import { write } from "../../support/sandbox.ts";
import { home, selecting } from "./support.ts";

const ON_LICENCE = { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: "token" };

/** Answers the dialogs in order, an option by its start. The CLI's login selects a Google sign-in. */
function setupIn({ runtime, home }, ...answers: (string | boolean)[]) {
  const shown: string[] = [];
  const answer = async (title: string, more?: unknown) => {
    shown.push(`${title}\n${more}`);
    const next = answers.shift();
    return Array.isArray(more) ? more.find((option) => option.startsWith(String(next))) : next;
  };
  async function logIn() {
    write(join(home, ".gemini/settings.json"), selecting("oauth-personal"));
    write(join(home, ".gemini/oauth_creds.json"), "");
  }
  const ui = { choose: answer, input: answer, confirm: answer, lendTerminal: logIn };
  const agents = [{ definition: { provider: "gemini-acp" }, loginCommand: async () => ({}) }];
  const setup = adminOn(runtime, { ui, agents });
  return { setup, shown };
}

test.for([
  ["nothing", {}, "my-project", /account "licence"\.$/],
  ["nothing, when only its project is new", ON_LICENCE, "my-project", /account "licence"\.$/],
  ["a key", { GEMINI_API_KEY: "exported" }, "my-project", /It replaces the API key from GEMINI_API_KEY\.$/],
  ["a key, with no project", { GEMINI_API_KEY: "exported" }, "", /It replaces the API key from GEMINI_API_KEY\.$/],
] as const)("a first licence says that it replaces %s", async ([, env, project, said]) => {
  const { setup } = setupIn(home({ env, cli: "absent" }), project, true, "Save it anyway");
  const licence = waysIn(setup.runtime).find(({ signIn }) => signIn === "code-assist");
  expect(await addAccount(setup, licence, "first")).toMatch(said);
});

test("removing an account does not promise to delete a key that is saved outside it", async () => {
  const entries = [{ name: "default" }, { name: "work", env: { GEMINI_API_KEY: "work" } }];
  const world = home({ settings: { providers: { "gemini-acp": { apiKey: "personal" }, accounts: { entries } } } });
  const { setup, shown } = setupIn(world, "default", "Remove", false, "work", "Remove", false);
  await runAccounts(setup, []);
  expect(shown.at(-1)).toMatch(/stays in the apiKey setting.*can still bill it/);
  await runAccounts(setup, []);
  expect(shown.at(-1)).toContain("is deleted");
});
