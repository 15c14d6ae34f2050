import type { Account, Readiness } from "../../../core/sign-in.ts";
import type { Machine } from "../../../system/machine.ts";
import { missingGap, probe } from "../../../system/probe.ts";
import { geminiProgram, whyDisabled } from "./profile.ts";
import { geminiSignIn, SIGNED_OUT } from "./sign-in.ts";

/** What can be told without starting anything. */
export function glanceAtGemini(machine: Machine, account: Account): Readiness {
  const disabled = whyDisabled(machine);
  if (disabled) return { state: "disabled", gap: disabled };
  const program = geminiProgram(machine, account);
  const path = machine.children.find(program.command);
  if (!path) return { state: "missing", gap: missingGap(program) };
  const found = geminiSignIn(machine, account);
  if (!found) return { state: "signed-out", path, gap: SIGNED_OUT };
  if (found.confirmed) return { state: "ready", path, signIn: found.signIn };
  const gap =
    "No credential is in sight. Unless the CLI has one stored, set GEMINI_API_KEY or run /gemini-config login.";
  return { state: "unconfirmed", path, signIn: found.signIn, gap };
}

/** Also asks the CLI for its version. */
export const checkGemini = (machine: Machine, account: Account): Promise<Readiness> =>
  probe(machine, geminiProgram(machine, account), glanceAtGemini(machine, account));
