import { SIGNED_OUT } from "../../accounts/gemini-accounts.ts";
import { AccountHealth } from "../../accounts/health.ts";
import { afterFailedStart } from "../../accounts/readiness.ts";
import type { Account, Readiness, StatusDepth } from "../../core/account.ts";
import { failureOf } from "../../core/failure.ts";
import { withFix } from "../../core/fix.ts";
import { isOlder } from "../../core/text.ts";
import { isNested } from "../../runtime/processes/nesting.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { missingMessage, type Program, withVersion } from "../acp/program.ts";
import { askForModels } from "./models.ts";
import { geminiProgram, TURNED_OFF } from "./profile.ts";

const UNCONFIRMED = {
  message: "No credential is in sight.",
  fix: { lead: "Unless the CLI has one stored, set GEMINI_API_KEY or run", command: "login" },
};

const LOST_IN_OLD_VERSIONS = [
  { before: "0.61.0", loss: "sends Gemini 3.5 Flash in place of 3.8 Flash" },
  { before: "0.62.0", loss: "loses the thinking level" },
  { before: "0.62.0", loss: "reports no tokens for a turn that used tools" },
];

export async function geminiStatus(runtime: Runtime, account: Account, depth: StatusDepth): Promise<Readiness> {
  const fromFiles = statusFromFiles(runtime, account);
  if (depth === "files") return fromFiles;
  const program = geminiProgram(runtime, account);
  const found = await withVersion(runtime, program, fromFiles);
  // Only a session tells a Code Assist licence from a personal plan.
  const needsSession = depth === "sign-in" && found.state === "ready" && found.signIn === "code-assist";
  const mayStart = !isNested(runtime.env) && !new AccountHealth(runtime).refusal(account);
  return withVersionWarning(needsSession && mayStart ? await confirmSignIn(runtime, account, found) : found, program);
}

function statusFromFiles(runtime: Runtime, account: Account): Readiness {
  const { credential, problem } = account;
  const disabled = runtime.settings.current.enabled ? problem : TURNED_OFF;
  if (disabled) return { state: "disabled", gap: withFix(disabled, runtime.commandFor) };
  const program = geminiProgram(runtime, account);
  const path = runtime.children.find(program.command);
  if (!path) return { state: "missing", gap: missingMessage(program) };
  if (!credential) return { state: "signed-out", path, gap: withFix(SIGNED_OUT, runtime.commandFor) };
  const { signIn, isConfirmed } = credential;
  return isConfirmed
    ? { state: "ready", path, signIn }
    : { state: "unconfirmed", path, signIn, gap: withFix(UNCONFIRMED, runtime.commandFor) };
}

async function confirmSignIn(runtime: Runtime, account: Account, found: Readiness): Promise<Readiness> {
  const health = new AccountHealth(runtime);
  try {
    await askForModels(runtime, account);
  } catch (error) {
    const failure = failureOf(error);
    if (failure.kind === "banned") health.recordBan(account);
    return afterFailedStart(found, failure, runtime.commandFor);
  }
  // A session opens even where Google then refuses every model call, as it does when the licence is not assigned.
  const rejection = health.lastRejection(account);
  if (!rejection) return found;
  const fix = { lead: "To sign in again, run", command: "login" };
  const gap = withFix({ message: `The last request was refused. ${rejection}`, fix }, runtime.commandFor);
  return { ...found, state: "turned-away", gap };
}

function withVersionWarning(found: Readiness, { update }: Program): Readiness {
  const { version } = found;
  if (!version || found.state === "too-old") return found;
  const losses = LOST_IN_OLD_VERSIONS.filter(({ before }) => isOlder(version, before)).map(({ loss }) => loss);
  if (losses.length === 0) return found;
  const warning = `Gemini CLI ${version} works, but it ${new Intl.ListFormat("en-GB").format(losses)}. ${update}`;
  return { ...found, gap: found.gap ? `${found.gap} ${warning}` : warning };
}
