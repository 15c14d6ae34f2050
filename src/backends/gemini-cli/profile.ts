import { join } from "node:path";
import { geminiFolder } from "../../accounts/cli-files.ts";
import { SIGNED_OUT } from "../../accounts/gemini-accounts.ts";
import type { Account } from "../../core/account.ts";
import { type Failure, FailureError, withAdvice } from "../../core/failure.ts";
import type { Fix } from "../../core/fix.ts";
import { clip, oneLine } from "../../core/text.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { Profile } from "../acp/connection.ts";
import type { Program } from "../acp/program.ts";
import { AUTH_REQUIRED } from "../acp/wire.ts";
import { classifyApiError } from "../api/errors.ts";
import { accountError, refusedAccount } from "./account-errors.ts";
import { removeAbandonedLock } from "./registry-lock.ts";
import { accountVariables } from "./sign-in.ts";

const CHECK_SIGN_IN: Fix = { lead: "Check GOOGLE_CLOUD_PROJECT, or run", command: "login" };

/** The limits on its tools depend on `--admin-policy`. `npm run test:oldest` runs this version. */
export const OLDEST_CLI = "0.60.0";

export const TURNED_OFF: Failure = {
  kind: "missing",
  code: "disabled",
  message: "Gemini CLI is turned off.",
  fix: { setting: "providers.gemini-acp.enabled", value: "on" },
};

/** Gemini CLI as the user configured it, for one account. The arguments leave out `--acp`. */
export function geminiProgram(runtime: Runtime, account: Account): Program {
  const { command, args } = runtime.settings.current;
  return {
    label: "Gemini CLI",
    command,
    args: args.filter((arg) => arg !== "--acp" && arg !== "--experimental-acp"),
    env: {
      // Otherwise a second Node starts just to raise the heap limit: a second slower and 180 MB larger.
      GEMINI_CLI_NO_RELAUNCH: "true",
      NODE_COMPILE_CACHE: runtime.env.NODE_COMPILE_CACHE ?? join(runtime.root, "compile-cache"),
      // An expired Google sign-in would open a browser before the handshake.
      NO_BROWSER: "true",
      ...accountVariables(runtime, account),
    },
    floor: OLDEST_CLI,
    install: "Install it with: npm install -g @google/gemini-cli",
    update: "Update it with: npm install -g @google/gemini-cli@latest",
  };
}

/** Throws if the user has turned Gemini CLI off. */
export function geminiProfile(runtime: Runtime, account: Account, cwd: string): Profile {
  if (!runtime.settings.current.enabled) throw new FailureError(TURNED_OFF);
  return {
    program: geminiProgram(runtime, account),
    capabilities: {},
    classify: (code, text) => classify(code, text, cwd),
    diagnose(noise) {
      if (/UNSUPPORTED_CLIENT|no longer supported for/i.test(noise)) return classifyApiError(403, noise);
      const wantsLogin = /authorization code|visit the following URL|Manual authorization is required/i.test(noise);
      return wantsLogin ? SIGNED_OUT : accountError(noise);
    },
    removeLeftovers: () => removeAbandonedLock(geminiFolder(runtime, account)),
  };
}

/** Only a chat meets this: the tools' workers run in folders of ours. */
export const untrustedFolder = (cwd: string): Failure => ({
  kind: "invalid",
  message: `Gemini CLI does not trust the folder ${cwd}.`,
  fix: { command: "trust" },
});

function classify(code: number, raw: string, cwd: string): Failure {
  if (/untrusted (folder|directory|workspace)|not (running in a )?trusted/i.test(raw)) {
    return { ...untrustedFolder(cwd), raw };
  }
  if (/session not found/i.test(raw)) {
    return { kind: "session-lost", ...withAdvice("Gemini CLI lost the session.", "Send it again."), raw };
  }
  // The CLI passes an HTTP status on as the JSON-RPC code.
  if (code >= 400) return classifyApiError(code, raw);
  if (/key is missing/i.test(raw)) return { ...SIGNED_OUT, raw };
  const known = classifyApiError(undefined, raw);
  if (known.kind !== "transient" || known.status !== undefined || known.code) return known;
  if (code === AUTH_REQUIRED) {
    const isSignedOut = /authentication required|authoriz|not (logged|signed) in|auth method/i.test(raw);
    return accountError(raw) ?? (isSignedOut ? { ...SIGNED_OUT, raw } : refusedAccount(raw, CHECK_SIGN_IN, raw));
  }
  return { kind: "invalid", message: `Gemini CLI could not do that: ${clip(oneLine(raw), 300)}`, raw };
}
