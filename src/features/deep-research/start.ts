import { randomUUID } from "node:crypto";
import { Consent, NO_CONSENT } from "../../accounts/consent.ts";
import { AccountHealth } from "../../accounts/health.ts";
import { noKey } from "../../accounts/key-sources.ts";
import { payerOf, whoPays } from "../../accounts/sign-in.ts";
import { spendRefusal } from "../../accounts/spend-limits.ts";
import { DeepResearchApi, provesNoTask } from "../../backends/api/deep-research.ts";
import type { Account, Credential } from "../../core/account.ts";
import { digestOf } from "../../core/digest.ts";
import { failureOf, worded } from "../../core/failure.ts";
import { withFix } from "../../core/fix.ts";
import { formatDollars } from "../../core/prices.ts";
import type { Screened } from "../../core/screened.ts";
import { oneLine } from "../../core/text.ts";
import { WEEK_MS } from "../../core/time.ts";
import { ToolError } from "../../core/tool-error.ts";
import type { RouteAccount } from "../../core/tool-request.ts";
import { type AttemptOutcome, onlyPayer, runAttempts } from "../../routing/loop.ts";
import { projectOf } from "../../runtime/project.ts";
import { archiveReport } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { normalizedQuery, requireSearchEnabled } from "../search/web-search.ts";
import { mayHaveStarted } from "./describe.ts";
import { forgetJob, isOpen, type Job, jobsOf, saveJob, saveStartedJob, withJobsLocked } from "./jobs.ts";
import { DECLINED, NAME } from "./schema.ts";
import { isWithinBudget, RESERVED_DOLLARS, reservedFor } from "./spending.ts";

const NEEDS_KEY = "Deep Research needs a Gemini API key, and the api route.";
const NO_APPROVAL = {
  message: `Deep Research costs up to about ${formatDollars(RESERVED_DOLLARS)}, nobody has agreed to it, and no budget covers it.`,
  fix: { lead: "The user can run", setting: "deepResearch.monthlyBudget", value: "<dollars>" },
};

type KeyAccount = RouteAccount & { credential: Credential };

const refusal = (message: string): ToolError =>
  new ToolError("GEMINI_DEEP_RESEARCH_REFUSED", "permission", `${message} Nothing was started.`);

/** Starts a job, unless this project has one for the same question. A `fresh` start passes over one that has ended. */
export async function startJob(call: Call, query: string, fresh: boolean): Promise<{ job: Job; isNew: boolean }> {
  const { runtime } = call;
  const project = projectOf(call.cwd, runtime.home);
  const queryDigest = digestOf(normalizedQuery(query));
  const findEarlier = () =>
    jobsOf(runtime, project).findLast(
      (job) => job.queryDigest === queryDigest && (isOpen(job) || (!fresh && isReusable(call, job))),
    );
  const earlier = findEarlier();
  if (earlier) return { job: earlier, isNew: false };

  requireSearchEnabled(call);
  const payer = await choosePayer(call);
  requireRoom(call, payer.account);
  const isConfirmed = (payer.needsConsent || !isWithinBudget(runtime)) && (await confirm(call, payer, query));
  return withJobsLocked(runtime, async () => {
    // Another call may have started a job while this one waited for an answer or for the lock.
    const other = findEarlier();
    if (other) return { job: other, isNew: false };
    if (!isConfirmed && !isWithinBudget(runtime))
      throw refusal("Another job has just used up deepResearch.monthlyBudget.");
    call.signal?.throwIfAborted();
    const job: Job = {
      id: randomUUID().slice(0, 8),
      state: "unconfirmed",
      project,
      sessionId: call.sessionId,
      startedAt: Date.now(),
      queryDigest,
      agent: call.settings.deepResearchAgent,
      account: payer.account.name,
      credentialId: payer.credential.id,
      dollars: RESERVED_DOLLARS,
    };
    return { job: await send(call, payer, job, query), isNew: true };
  });
}

/** A report that is no longer stored can be fetched again, for as long as the job has Google's id for it. */
const isReusable = ({ settings }: Call, { state, startedAt, interactionId }: Job): boolean =>
  state === "completed" && settings.cacheEnabled && Date.now() - startedAt < WEEK_MS && interactionId !== undefined;

/** The first key, as the `api` route orders them. A job never moves to another, since the user was told who pays. */
async function choosePayer(call: Call): Promise<KeyAccount> {
  const { routes, apiKeyFallback } = call.settings;
  if (routes?.length && !routes.includes("api")) throw refusal("Deep Research needs api in the routes setting.");
  const { runtime } = call;
  const consent = new Consent(runtime);
  let unpaired: string | undefined;
  for (const { account, ...listed } of await call.apiAccounts()) {
    if (account.problem) throw refusal(account.problem.message);
    // Naming a route is consent to whatever it bills.
    const needsConsent = listed.needsConsent && !routes?.length;
    if (account.credential?.signIn !== "api-key" || (needsConsent && apiKeyFallback === "off")) continue;
    await consent.toEndpoint(account, call);
    const refused = new AccountHealth(runtime).refusal(account);
    if (refused?.code !== "unpaired") return { account, credential: account.credential, needsConsent };
    unpaired ??= withFix(refused, runtime.commandFor);
  }
  throw refusal(unpaired ?? withFix({ ...noKey(runtime), message: NEEDS_KEY }, runtime.commandFor));
}

/** Nobody is asked about a job that could not start. */
function requireRoom({ runtime }: Call, account: Account): void {
  const refused = new AccountHealth(runtime).refusal(account) ?? spendRefusal(runtime, { price: RESERVED_DOLLARS });
  if (refused) throw refusal(withFix(refused, runtime.commandFor));
}

/** Throws unless the user says yes. */
async function confirm(call: Call, { account, needsConsent }: KeyAccount, query: string): Promise<true> {
  const unanswered = withFix(needsConsent ? NO_CONSENT : NO_APPROVAL, call.runtime.commandFor);
  if (!call.confirm) throw refusal(unanswered);
  const message = [
    oneLine(query),
    `Google estimates $1 to $7, but a job can cost ${formatDollars(RESERVED_DOLLARS)}. It keeps the question and the report.`,
    `It runs on ${whoPays(payerOf(account, "api-key"))}.`,
  ];
  const answer = await call.confirm("Start Deep Research?", message.join("\n"));
  if (answer) return true;
  throw new ToolError(
    DECLINED,
    "permission",
    `${answer === false ? "The user said no." : unanswered} Nothing was started.`,
  );
}

/** The job is recorded before it is sent, so that a crash in between cannot lead to a second one. */
async function send(call: Call, payer: KeyAccount, planned: Job, query: string): Promise<Job> {
  const { runtime } = call;
  const text = `This asked for Deep Research job ${planned.id}. Its report is stored separately.`;
  const { stored } = await archiveReport(
    call,
    { tool: NAME, subject: query },
    { text, data: { query }, gaps: [], answers: [] },
  );
  const input = await call.screen.mask(query, "query");
  const job = saveJob(runtime, { ...planned, responseId: stored?.responseId });
  const { value: started, failure } = await sendOnce(call, payer, job, input);
  if (!failure) return started;
  const { cause, message, code } = worded(failure, runtime.commandFor);
  if (started)
    throw new ToolError("GEMINI_DEEP_RESEARCH_FAILED", "provider", `${cause ?? message} ${mayHaveStarted(job)}`);
  forgetJob(runtime, job);
  if (code === "spend-limit") throw refusal(message);
  const advice = code === "no-model" ? " For Deep Research, that is the deepResearch.agent setting." : "";
  throw new ToolError("GEMINI_DEEP_RESEARCH_FAILED", "provider", `${message}${advice} Nothing was started.`);
}

/** A failure comes with the job if it may have started all the same. Its reservation then stands, as a running job's does. */
function sendOnce(
  { runtime }: Call,
  { account, credential }: KeyAccount,
  job: Job,
  input: Screened<string>,
): Promise<AttemptOutcome<Job>> {
  const health = new AccountHealth(runtime);
  const standing = { usage: [], uncounted: { output: 0 } };
  const send = async () => {
    try {
      const { id } = await new DeepResearchApi(credential, runtime.redactor()).start(job.agent, input);
      if (!id) throw new Error("Google's reply named no task.");
      return { value: saveStartedJob(runtime, { ...job, state: "running", interactionId: id }), used: standing };
    } catch (error) {
      const failure = failureOf(error);
      return provesNoTask(failure) ? { failure, used: { usage: [] } } : { failure, value: job, used: standing };
    }
  };
  return runAttempts<Job>(runtime, {
    payers: onlyPayer(({ kind }) => kind === "banned" && health.recordBan(account)),
    // Sending it again could start a second job.
    budgetFor: () => undefined,
    billing: { session: job.sessionId, priceOf: runtime.priceOf },
    prepare: async () => health.refusal(account) ?? { expected: reservedFor(job), send },
  });
}
