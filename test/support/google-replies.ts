// Replies with which Google, or a proxy in front of it, fails a request, and what each must become. The wordings are
// from public reports and from Gemini CLI's source. None was recorded from Google by this project.
import type { FailureCode, FailureKind } from "../../src/core/failure.ts";
import { finish, type Reply, refuse, webPage } from "./gemini-api.ts";
import type { SandboxOptions } from "./sandbox.ts";

export interface FailingReply {
  name: string;
  reply: Reply;
  kind: FailureKind;
  code?: FailureCode;
  says: RegExp;
  /** What happens where there is a second account. */
  next: "next account" | "retry" | "stop";
}

const CAP =
  "Your project has exceeded its monthly spending cap. Please go to AI Studio at https://ai.studio/spend to manage your project spend cap.";
const NO_CREDIT =
  "Your prepayment credits are depleted. Please go to AI Studio at https://ai.studio/projects to manage your project and billing.";

export const suspended = (key: string): Reply =>
  refuse(403, `Permission denied: Consumer 'api_key:${key}' has been suspended.`);

const noFunds = { kind: "quota", code: "no-funds", next: "next account" } as const;
const noModel = {
  kind: "unfit",
  code: "no-model",
  says: /has no model gemini-.* Choose one/,
  next: "next account",
} as const;
const accountGap = { kind: "auth", code: "account-setup", next: "next account" } as const;
const page = { kind: "transient", code: "web-page", next: "retry" } as const;
const blocked = { kind: "refused", next: "stop" } as const;
const banned = { kind: "banned", says: /disabled this service.*clear-ban/, next: "stop" } as const;

export const FAILING_REPLIES: FailingReply[] = [
  { name: "a spending cap, as 429", reply: refuse(429, CAP), ...noFunds, says: /spending cap.*ai\.studio\/spend/ },
  { name: "a spending cap, as 400", reply: refuse(400, CAP), ...noFunds, says: /spending cap.*ai\.studio\/spend/ },
  { name: "no prepaid credit, as 429", reply: refuse(429, NO_CREDIT), ...noFunds, says: /prepaid credits are used up/ },
  { name: "no prepaid credit, as 402", reply: refuse(402, NO_CREDIT), ...noFunds, says: /prepaid credits are used up/ },
  {
    name: "a model that the key lacks",
    reply: refuse(404, "models/gemini-3.8-flash is not found for API version v1beta"),
    ...noModel,
  },
  { name: "a model that the licence lacks", reply: refuse(404, "Requested entity was not found."), ...noModel },
  {
    name: "499",
    reply: refuse(499, "The operation was cancelled."),
    kind: "transient",
    says: /did not complete/,
    next: "retry",
  },
  { name: "a web page, as 502", reply: webPage(502), ...page, says: /127\.0\.0\.1:\d+: A web page.*HTTP 502/ },
  { name: "a web page, as 200", reply: webPage(200), ...page, says: /127\.0\.0\.1:\d+: .*HTTP 200.*a web page/ },
  { name: "half an answer, then SAFETY", reply: finish("SAFETY", "Half"), ...blocked, says: /blocked.*safety/ },
  {
    name: "half an answer, then RECITATION",
    reply: finish("RECITATION", "Half"),
    ...blocked,
    says: /blocked.*recitation/,
  },
  { name: "no answer, for SAFETY", reply: finish("SAFETY"), ...blocked, says: /blocked.*safety/ },
  {
    name: "a suspended key",
    reply: suspended("scripted-key"),
    kind: "auth",
    says: /suspended the key/,
    next: "next account",
  },
  {
    name: "an unsupported location",
    reply: refuse(400, "User location is not supported for the API use."),
    ...accountGap,
    says: /does not offer this API where.*Cloud project/,
  },
  {
    name: "a missing role",
    reply: refuse(403, "Permission 'aiplatform.endpoints.predict' denied on resource '//aiplatform.googleapis.com/p'."),
    ...accountGap,
    says: /lacks a role.*roles\/aiplatform\.user/,
  },
  {
    name: "an API that is off",
    reply: refuse(403, "Generative Language API has not been used in project 7 before or it is disabled."),
    ...accountGap,
    says: /turned off in its project.*Enable it/,
  },
  { name: "a ban, with no text", reply: finish("PUP_LIMITED_DISABLED"), ...banned },
  { name: "a ban, after some text", reply: finish("PUP_LIMITED_DISABLED", "Half"), ...banned },
];

/** The ways in which Code Assist refuses an account before any model call, and what the user must be told. */
export const ACCOUNT_REFUSALS: [name: string, options: SandboxOptions, says: RegExp][] = [
  ["no project", { account: "no-project" }, /requires setting the GOOGLE_CLOUD_PROJECT.*Set GOOGLE_CLOUD_PROJECT/],
  ["a numeric project", { env: { GOOGLE_CLOUD_PROJECT: "123456" } }, /"123456".*not its number/],
  ["an ineligible account", { account: "ineligible-workspace" }, /\(This Workspace account is not eligible.*licence/],
  ["an unverified account", { account: "verify-account" }, /Verify your account.*follow the link/],
];
