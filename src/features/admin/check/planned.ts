import type { SignIn } from "../../../core/account.ts";

export interface PlannedCheck {
  name: string;
  notice?: string;
  /** The route, or for a chat the program and its mode. */
  way: string;
  signIn: SignIn;
  model: string;
  /** About what it will use. */
  estimate: { inputTokens: number; searches: number };
  /** Resolves to what was wrong with the answer, if anything. */
  run(word: string, signal?: AbortSignal): Promise<string | undefined>;
}

export interface CheckPlan {
  checks: PlannedCheck[];
  /** Each program that was found, with its version. */
  programs: string[];
  /** What cannot be checked, and why. */
  leftOut: string[];
}
