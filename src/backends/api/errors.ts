import {
  BANNED,
  type Failure,
  type FailureCode,
  messageOf,
  OVERFLOW,
  TURNED_AWAY,
  withAdvice,
} from "../../core/failure.ts";
import type { Fix } from "../../core/fix.ts";
import { jsonIn } from "../../core/json.ts";
import { formatCount } from "../../core/numbers.ts";
import type { Redactor } from "../../core/redactor.ts";
import { clip, formatDuration, oneLine } from "../../core/text.ts";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";

/** Gemini CLI draws the same line: a longer wait is a used-up quota, not a rate limit. */
const LONGEST_RATE_LIMIT_MS = 300_000;
const MAX_CAUSES = 4;
const UNIT_MS: Record<string, number> = { d: DAY_MS, h: HOUR_MS, m: 60_000, s: 1000, ms: 1 };
const WAIT =
  /(?:resets? (?:after|in)|retry (?:after|in)|(?:retryDelay|quotaResetDelay)\W+)\s*((?:[\d.]{1,20}(?:ms|[dhms]))+)/gi;

/** In the message, or in the details that follow it. */
const MINUTE_TOKEN_QUOTA = /(?:input_token_count, limit: |InputTokensPer\w*Minute.{0,300}?quotaValue\W+)(\d+)/s;

export const VERIFY_ACCOUNT: Fix = {
  lead: "To follow the link with which Google verifies the account, run",
  command: "login",
};

/** Google knows the credential, and wants something else of its owner. A new key would not help. */
const ACCOUNT_GAPS = [
  {
    sign: /VALIDATION_REQUIRED|verify your account/i,
    cause: "Google wants the account verified",
    advice: VERIFY_ACCOUNT,
  },
  {
    sign: /User location is not supported/i,
    cause: "Google does not offer this API where the request came from",
    advice: "Add an account with a Cloud project, which may be served there.",
  },
  {
    sign: /IAM_PERMISSION_DENIED|Permission \S+ denied on resource/,
    cause: "The sign-in is good, but lacks a role in the Cloud project",
    advice: "Ask the project's owner for roles/aiplatform.user.",
  },
  {
    sign: /SERVICE_DISABLED|API has not been used in project/,
    cause: "The credential is good, but the API is turned off in its project",
    advice: "Enable it at https://console.cloud.google.com/apis/library.",
  },
  {
    sign: /BILLING_DISABLED|requires billing to be enabled/,
    cause: "The credential is good, but its project has no billing",
    advice: "Enable it at https://console.cloud.google.com/billing.",
  },
  {
    sign: /API_KEY_\w+_BLOCKED/,
    cause: "The key is good, but its restrictions rule this request out",
    advice: "Change them at https://console.cloud.google.com/apis/credentials.",
  },
];

/** The longest wait that an error names, such as `reset after 2h21m46s`. */
export function parseResetMs(text: string): number | undefined {
  const waits = [...text.matchAll(WAIT)].map(([, duration = ""]) =>
    [...duration.toLowerCase().matchAll(/([\d.]+)(ms|[dhms])/g)].reduce(
      (sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0),
      0,
    ),
  );
  return waits.length > 0 ? Math.ceil(Math.max(...waits)) : undefined;
}

/** Turns an error of the Gemini API, however a back end wrapped it, into a failure in our words. */
export function classifyApiError(status: number | undefined, raw: string): Failure {
  // Gemini CLI reports a missing model, among others, as 500; the body still has the real code.
  const code = Number(/"code\\*":\s*(\d{3})\b/.exec(raw)?.[1]) || status;
  return { ...diagnose(code, raw), status: code, raw };
}

function diagnose(status: number | undefined, raw: string): Failure {
  // First, because a page can hold any of the words below.
  const onTheWay = diagnoseTransport(status, raw);
  if (onTheWay) return onTheWay;
  if (/violation of Terms of Service|PUP_LIMITED_DISABLED/i.test(raw)) return BANNED;
  if (/UNSUPPORTED_CLIENT|client is no longer supported|no longer supported for Gemini Code Assist|#3501/i.test(raw)) {
    return TURNED_AWAY;
  }
  // These two come under 400, 402, 429 and 499 alike.
  if (/\bspend(ing)? cap\b/i.test(raw)) {
    return noFunds("The project has reached its spending cap at Google.", "Raise it at https://ai.studio/spend.");
  }
  if (/prepay(ment)? credits are depleted/i.test(raw)) {
    return noFunds("The project's prepaid credits are used up.", "Add some at https://ai.studio/projects.");
  }
  if (status === 429 || /RESOURCE_EXHAUSTED|QUOTA_EXHAUSTED|CAPACITY_EXHAUSTED/.test(raw)) return diagnoseLimit(raw);
  if (/free tier is not available/i.test(raw)) {
    return { kind: "quota", ...withAdvice("Google has no free tier in this country.", "Enable billing for the key.") };
  }
  if (/CachedContent not found/i.test(raw)) {
    const advice = "Send it without cachedContent, or create the cache again.";
    return {
      kind: "invalid",
      ...withAdvice("The cache that the request names has expired or is another key's.", advice),
    };
  }
  if (/input token count.{0,40}exceeds/i.test(raw)) return OVERFLOW;
  if (/function (response|call) turn|number of function response parts/i.test(raw)) {
    return {
      kind: "corrupt-history",
      ...withAdvice(
        "Google rejected the agent's copy of the conversation (a tool result without its call).",
        "Send it again.",
      ),
    };
  }
  if (/Consumer .{0,200} has been suspended|CONSUMER_SUSPENDED/.test(raw)) {
    const advice = "See the project's notices in the Google Cloud console.";
    return { kind: "auth", ...withAdvice("Google has suspended the key or its project.", advice) };
  }
  const gap = status === undefined ? undefined : ACCOUNT_GAPS.find(({ sign }) => sign.test(raw));
  if (gap) return { kind: "auth", code: "account-setup", ...withAdvice(`${gap.cause} (${said(raw)}).`, gap.advice) };
  if (status === 401 || status === 403 || /API.?key.{0,12}(not valid|invalid|missing|expired)/i.test(raw)) {
    return {
      kind: "auth",
      ...withAdvice(`Google did not accept the sign-in (${said(raw)}).`, {
        lead: "Set a valid GEMINI_API_KEY, or run",
        command: "login",
      }),
    };
  }
  if (status === 404 || /model.{0,80}not found|Requested entity was not found|is no longer available/i.test(raw)) {
    const cause = `Google does not serve this model to you (${said(raw)}).`;
    return { kind: "unfit", code: "no-model", ...withAdvice(cause, "Pick another model.") };
  }
  if (status === undefined || status >= 499 || status === 408) {
    return {
      kind: "transient",
      ...withAdvice(`Google did not complete the request (${said(raw)}).`, "Try again shortly."),
    };
  }
  return { kind: "invalid", message: `Google rejected the request: ${said(raw)}` };
}

const noFunds = (cause: string, advice: string): Failure => ({
  kind: "quota",
  code: "no-funds",
  ...withAdvice(cause, advice),
});

/** A failure of the network or of a proxy. `withEndpoint` adds where it happened. */
function diagnoseTransport(status: number | undefined, raw: string): Failure | undefined {
  const failure = (code: FailureCode, cause: string): Failure => ({
    kind: "transient",
    code,
    ...withAdvice(cause, "Check the network and any proxy."),
  });
  if (/<!doctype html|<html[\s>]/i.test(raw)) {
    return failure("web-page", `A web page came in place of Gemini's reply${status ? ` (HTTP ${status})` : ""}.`);
  }
  // What Google's client says of a body that is not its JSON. It shows neither the body nor the status.
  if (/Incomplete JSON segment|Unexpected token '<'/.test(raw)) {
    return failure("web-page", "The reply (HTTP 200) was not Gemini's: a web page, or a stream that was cut.");
  }
  const isNetwork = /fetch failed|\bE(CONNREFUSED|CONNRESET|NOTFOUND|AI_AGAIN|TIMEDOUT|HOSTUNREACH|NETUNREACH)\b/;
  return isNetwork.test(raw) && !/"code\\*":/.test(raw)
    ? failure("unreachable", `The connection failed (${said(raw.replace(/^.*fetch failed: /s, ""))}).`)
    : undefined;
}

const NO_CLOUD_CREDENTIALS: Failure = {
  kind: "auth",
  ...withAdvice(
    "This computer is not signed in to Google Cloud.",
    "Run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS.",
  ),
};

/** Classifies what Google's client threw. Node keeps the reason for "fetch failed" in a chain of causes. */
export function classifyThrown(error: unknown, redactor: Redactor): Failure {
  const reasons: string[] = [];
  for (let link = error; link !== undefined && reasons.length < MAX_CAUSES; link = (link as Error | null)?.cause) {
    reasons.push(messageOf(link instanceof AggregateError ? (link.errors[0] ?? link) : link));
  }
  const raw = redactor.text(reasons.join(": "));
  if (raw.includes("Could not load the default credentials")) return { ...NO_CLOUD_CREDENTIALS, raw };
  return classifyApiError((error as { status?: number } | null)?.status, raw);
}

function diagnoseLimit(raw: string): Failure {
  const waitMs = parseResetMs(raw);
  const isLong = waitMs !== undefined && waitMs > LONGEST_RATE_LIMIT_MS;
  // A daily limit can carry a hint of a few seconds, which is no reset time.
  const quota = (cause: string, advice: string): Failure => ({
    kind: "quota",
    ...withAdvice(cause, advice),
    resetMs: isLong ? waitMs : undefined,
  });
  if (/quota_limit_value\W+0\W/.test(raw)) {
    const region = /quota_location\W+([\w-]+)/.exec(raw)?.[1] ?? "this location";
    const advice = "Ask Google for quota there, or set another GOOGLE_CLOUD_LOCATION.";
    return quota(`The project has no allowance for the model in ${region}.`, advice);
  }
  if (/(limit: |quotaValue\W+)0\b/.test(raw)) {
    return quota("This account has no allowance for the model.", "Enable billing for the key, or pick another model.");
  }
  if (/INSUFFICIENT_G1_CREDITS/.test(raw)) return quota("The account is out of AI credits.", "Add some, or use a key.");
  if (/MODEL_CAPACITY_EXHAUSTED|No capacity available/i.test(raw)) {
    return quota("Google has no capacity for this model at present.", "Pick another model, or try later.");
  }
  if (isLong) {
    return quota(
      `The quota for this model is used up and resets in ${formatDuration(waitMs)}.`,
      "Wait, or pick another model.",
    );
  }
  if (/per.?day|daily|QUOTA_EXHAUSTED/i.test(raw)) {
    return quota("The daily quota for this model is used up.", "Wait for it to reset, or pick another model.");
  }
  return {
    kind: "rate-limit",
    ...withAdvice(
      "Google is throttling requests.",
      `Wait ${waitMs ? formatDuration(waitMs) : "a minute"}, then try again.`,
    ),
    resetMs: waitMs,
  };
}

/** Google tells a request that is larger than the whole of a minute's quota to wait, like any other. That cannot help. */
export function givenRequestSize(failure: Failure, inputTokens: number): Failure {
  const { kind, status, raw = "" } = failure;
  const quota = Number(MINUTE_TOKEN_QUOTA.exec(raw)?.[1]);
  if (kind !== "rate-limit" || !(inputTokens > quota)) return failure;
  const cause = `The request has about ${formatCount(inputTokens)} tokens, and this account may send ${formatCount(quota)} in a minute.`;
  const advice = "Send less, or raise the project's tier at https://ai.dev/rate-limit.";
  return { kind: "unfit", code: "over-minute-quota", ...withAdvice(cause, advice), status, raw };
}

/** Google's own sentence, dug out of however many layers of JSON. */
function said(raw: string): string {
  const [, message] = /"message":\s*("(?:[^"\\]|\\.){1,20000}")/.exec(raw) ?? [];
  const inner = message ? jsonIn(message) : /\\"message\\+":/.test(raw) && raw.replace(/\\(["\\])/g, "$1");
  return typeof inner === "string" ? said(inner) : clip(oneLine(raw), 300).replace(/\.$/, "");
}
