// Gemini CLI reports every failure to sign in with one code. Only the text tells these from a missing sign-in.

import { type Failure, withAdvice } from "../../core/failure.ts";
import type { Fix } from "../../core/fix.ts";
import { clip, oneLine } from "../../core/text.ts";
import { VERIFY_ACCOUNT } from "../api/errors.ts";

const ONE_SHOT_PREFIX = "An unexpected critical error occurred: ";
const SET_PROJECT = "Set GOOGLE_CLOUD_PROJECT to the id of the Cloud project that holds your Code Assist licence.";

/** Each pattern captures the CLI's own reason. */
const ACCOUNT_ERRORS: [RegExp, string | Fix][] = [
  [/(This account requires setting the GOOGLE_CLOUD_PROJECT[^.\n]*)/, SET_PROJECT],
  [
    /(Invalid Google Cloud Project ID: "\d+")/,
    "Set GOOGLE_CLOUD_PROJECT to the project's id, such as my-project-123, and not its number.",
  ],
  [/(Account validation required: .*)/, VERIFY_ACCOUNT],
  [/^(.*\b(?:not eligible|ineligible)\b.*)/im, `${SET_PROJECT} Without a licence, use an API key.`],
];

/** The failure of an account that is signed in, but that Code Assist will not serve as it is set up. */
export function accountError(raw: string): Failure | undefined {
  for (const [pattern, advice] of ACCOUNT_ERRORS) {
    const reason = pattern.exec(raw.replace(ONE_SHOT_PREFIX, ""))?.[1];
    if (reason) return refusedAccount(reason, advice, raw);
  }
  return undefined;
}

export function refusedAccount(reason: string, advice: string | Fix, raw: string): Failure {
  const cause = `Gemini CLI could not use the account (${clip(oneLine(reason), 300).replace(/\.$/, "")}).`;
  return { kind: "auth", code: "account-setup", ...withAdvice(cause, advice), raw };
}
