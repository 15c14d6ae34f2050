import { join } from "node:path";
import { keyForAgent } from "../../accounts/api-accounts.ts";
import { programCredential } from "../../accounts/credentials.ts";
import { DEFAULT_ACCOUNT } from "../../accounts/gemini-accounts.ts";
import type { Account, Credential, Readiness, SignIn, StatusDepth } from "../../core/account.ts";
import { type Failure, FailureError } from "../../core/failure.ts";
import { isRecord } from "../../core/json.ts";
import { oneLine } from "../../core/text.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { missingMessage, type Program, withVersion } from "../acp/program.ts";
import type { Opened } from "../acp/wire.ts";

export const SIGNED_OUT: Failure = {
  kind: "auth",
  code: "signed-out",
  message: "agy is not signed in.",
  fix: { lead: "Set GEMINI_API_KEY, or run", command: "login agy" },
};
const NO_KEY = "Antigravity's signIn is api-key, but there is no key. Set GEMINI_API_KEY.";
const NO_PROJECT =
  "Antigravity's signIn is cloud, but there is no project. Set GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION.";

const METHODS: Partial<Record<SignIn, string>> = {
  "api-key": "gemini-api-key",
  cloud: "agent-platform",
  business: "oauth-business",
};

export const agyProgram = (runtime: Runtime): Program => ({
  label: "agy",
  command: runtime.settings.current.agyBinary,
  args: [],
  // A key travels in `authenticate`. In the environment it would reach the agent's shell.
  env: { GEMINI_API_KEY: undefined, GOOGLE_API_KEY: undefined },
  // Before this, commands ran in the launch folder and not the session's.
  floor: "1.5.13",
  install: "Install Antigravity CLI from https://antigravity.google, or set AGY_BINARY.",
  update: "Update it with: agy update",
});

/** What the settings choose. `personal` is agy's own login, whatever that turns out to be. */
export function chosenSignIn({ settings }: Runtime): SignIn {
  const { agySignIn, apiKey } = settings.current;
  if (agySignIn === "auto") return apiKey ? "api-key" : "personal";
  return agySignIn === "google" ? "personal" : agySignIn;
}

/** There is only one: Google forbids rotating consumer accounts, and nothing here can tell one from another. */
export function agyAccount(runtime: Runtime, signIn = chosenSignIn(runtime)): Account {
  return { issuer: "antigravity", name: DEFAULT_ACCOUNT, env: {}, credential: credentialFor(runtime, signIn) };
}

function credentialFor(runtime: Runtime, signIn: SignIn): Credential | undefined {
  if (signIn === "api-key") {
    // agy chooses its own endpoint, so none is named for it.
    const credential = keyForAgent(runtime);
    return credential && { ...credential, baseUrl: undefined };
  }
  if (signIn !== "cloud") return programCredential(signIn, "agy's own login");
  const project = runtime.env.GOOGLE_CLOUD_PROJECT;
  return project
    ? { ...programCredential(signIn, "Application Default Credentials"), id: project, project }
    : undefined;
}

/** Under `signIn: auto`, a key takes over when agy's own login turns out to be signed out. */
export function fallbackSignIn(runtime: Runtime): SignIn | undefined {
  const isAutomatic = runtime.settings.current.agySignIn === "auto" && chosenSignIn(runtime) === "personal";
  return isAutomatic && keyForAgent(runtime) ? "api-key" : undefined;
}

/** Differs whenever agy would be started on another sign-in. */
export const agyFingerprint = (runtime: Runtime): unknown[] => [
  runtime.settings.current.agyBinary,
  runtime.settings.current.agySignIn,
  keyForAgent(runtime)?.id,
  chosenSignIn(runtime),
];

/** agy saves the chosen method in its profile, so each method that we choose gets a private one. */
export const profileFlags = ({ root }: Runtime, signIn: SignIn): string[] =>
  signIn === "personal" ? [] : ["--gemini-dir", join(root, "antigravity"), "--app-data-dir", signIn];

/** Where agy keeps a sign-in's settings and conversations. */
export const dataFolder = ({ root, home }: Runtime, signIn: string): string =>
  signIn === "personal" ? join(home, ".gemini", "antigravity-cli") : join(root, "antigravity", signIn);

/** Every folder in which agy may keep one of our conversations. */
export const dataFolders = (runtime: Runtime): string[] =>
  ["personal", ...Object.keys(METHODS)].map((signIn) => dataFolder(runtime, signIn));

export function authentication(runtime: Runtime, signIn: SignIn): object | undefined {
  const methodId = METHODS[signIn];
  return methodId
    ? { methodId, ...(signIn === "api-key" && { _meta: { apiKey: keyForAgent(runtime)?.apiKey } }) }
    : undefined;
}

/** A method that lacks its credential can fall back to the user's Google login, and only the tier gives that away. */
export function requireNoConsumerTier(signIn: SignIn, { _meta }: Opened): void {
  const tier = isRecord(_meta) && isRecord(_meta.antigravity) ? _meta.antigravity.tier : undefined;
  if (signIn === "personal" || !tier) return;
  const { id = "", name = id } = isRecord(tier) ? tier : {};
  // A tier that we do not know to be an organisation's counts as a person's.
  if (signIn !== "api-key" && /standard|enterprise|business|gcp/i.test(String(id))) return;
  const message = `agy ignored the ${signIn} sign-in and used a personal Google plan (${oneLine(String(name))}), so nothing was sent. Check the credential.`;
  throw new FailureError({ kind: "refused", message });
}

export async function agyStatus(runtime: Runtime, depth: StatusDepth): Promise<Readiness> {
  const found = statusFromFiles(runtime);
  return depth === "files" ? found : withVersion(runtime, agyProgram(runtime), found);
}

function statusFromFiles(runtime: Runtime): Readiness {
  const program = agyProgram(runtime);
  const path = runtime.children.find(program.command);
  if (!path) return { state: "missing", gap: missingMessage(program) };
  const signIn = chosenSignIn(runtime);
  if (!credentialFor(runtime, signIn)) {
    return { state: "signed-out", path, signIn, gap: signIn === "cloud" ? NO_PROJECT : NO_KEY };
  }
  return { state: signIn === "api-key" || signIn === "cloud" ? "ready" : "unconfirmed", path, signIn };
}
