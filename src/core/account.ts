import type { Usage } from "./events.ts";
import type { Failure } from "./failure.ts";
import type { Env } from "./settings.ts";

/** How Google knows who is calling. `personal` also stands for a sign-in that cannot be identified. */
export type SignIn = "api-key" | "cloud" | "business" | "code-assist" | "personal";

/** All that decides who pays for a request and where it goes. It is resolved once, and always used whole. */
export interface Credential {
  signIn: SignIn;
  /** Where it was found, such as `GEMINI_API_KEY` or the path of a `.env` file. Safe to show. */
  source: string;
  /** Changes when the key, the endpoint, the project or the signed-in user does. Safe to store. */
  id: string;
  /** False where only a program can see the secret, as with a keychain, so that only a request can confirm it. */
  isConfirmed: boolean;
  apiKey?: string;
  /** Replaces Google's endpoint. It does not end in the API's version. */
  baseUrl?: string;
  apiVersion?: string;
  headers: Record<string, string>;
  project?: string;
  location?: string;
  /** The same credential as variables for a program. Unused ones are blank, so that no `.env` file can fill them. */
  env: Env;
}

export interface Account {
  /** The provider whose account it is, or `api` for a key that no agent uses. Stored in bans and cooldowns. */
  issuer: string;
  name: string;
  /** The variables that the user listed for the account. */
  env: Record<string, string>;
  /** Absent when nobody is signed in. */
  credential?: Credential;
  /** Why the account must not be used as the user's files stand. */
  problem?: Failure;
}

/** Who paid for a request, as results and `status` name them. */
export interface Payer {
  account: string;
  signIn: SignIn;
  source?: string;
  /** The host of an endpoint other than Google's. */
  endpoint?: string;
  project?: string;
  /** Where Vertex serves the project, which bears on the price. */
  location?: string;
}

/** What one attempt used, whether or not it gave an answer. */
export interface Charge {
  /** A tool request's route, or a chat's provider. */
  route: string;
  payer: Payer;
  /** The model that was asked for. `usage` names those that answered. */
  model: string;
  usage: Usage[];
  /** Google Search queries. */
  searches: number;
  /** Stands for the whole cost of a job whose usage cannot be foreseen. */
  flatDollars?: number;
}

/** Keys that the host keeps for the user, such as those from Pi's own login. */
export interface HostKeys {
  /** Saved for this package, so the user means it to be billed. */
  own?: string;
  /** The host's own Google provider. `baseUrl` ends in the API's version. */
  google?: { apiKey: string; baseUrl?: string; headers?: Record<string, string> };
}

/**
 * How far a status check goes. `files` starts nothing, `version` runs the program to ask for its version, and
 * `sign-in` also opens an empty session. None calls a model, opens a browser or changes anything.
 */
export type StatusDepth = "files" | "version" | "sign-in";

/** What a status check found. `gemini_status` returns these fields. */
export interface Readiness {
  /** `unconfirmed` is installed, with a sign-in that only a real request can confirm. */
  state:
    | "ready"
    | "unconfirmed"
    | "disabled"
    | "banned"
    | "missing"
    | "too-old"
    | "hung"
    | "silent"
    | "signed-out"
    | "turned-away";
  path?: string;
  version?: string;
  signIn?: SignIn;
  /** What is wrong, then the one command that fixes it. */
  gap?: string;
}
