// The questions about keys: whether one may be billed, and where one may be sent.
import { unlessAborted } from "../core/abort.ts";
import type { Account } from "../core/account.ts";
import { type Failure, messageOf } from "../core/failure.ts";
import { oneAtATime } from "../core/lazy.ts";
import type { RequestContext } from "../core/tool-request.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { AccountHealth } from "./health.ts";
import { newPairOf } from "./pairing.ts";

export const NO_CONSENT: Failure = {
  kind: "auth",
  code: "no-consent",
  message: "An API key is available, but is not billed without consent.",
  fix: { setting: "apiKeyFallback", value: "on" },
};

const BILLING_TITLE = "Use your Gemini API key?";
const BILLING_QUESTION =
  "Gemini CLI cannot do this on its own sign-in at present. Your API key can, and Google bills its project for each use. The answer is saved as apiKeyFallback.";
const ENDPOINT_TITLE = "Send your key to this endpoint?";
const ENDPOINT_RISK =
  "Whoever runs it can then use the key. A yes is saved in pairedEndpoints, for this key and this endpoint only.";

type Asker = Pick<RequestContext, "confirm" | "signal">;

export class Consent {
  readonly #runtime: Runtime;
  /** Requests that arrive together wait for the first one's answer. */
  readonly #queue = oneAtATime();
  /** The pairs that a person has said no to. They are asked about again in the next session. */
  readonly #declined = new Set<string>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  isBillingPossible({ confirm }: Asker): boolean {
    const { apiKeyFallback } = this.#runtime.settings.current;
    return apiKeyFallback === "on" || (apiKeyFallback === "ask" && confirm !== undefined);
  }

  /** Whether a key that no account uses may be billed. */
  toBilling(context: RequestContext): Promise<boolean> {
    return this.#inTurn(context, () => this.#askAboutBilling(context));
  }

  /** Asks if only its endpoint keeps the account from being used. A yes lifts that refusal in `AccountHealth`. */
  async toEndpoint(account: Account, asker: Asker): Promise<void> {
    if (asker.confirm && newPairOf(this.#runtime, account)) {
      await this.#inTurn(asker, () => this.#askAboutEndpoint(account, asker));
    }
  }

  #inTurn<T>({ signal }: Asker, ask: () => Promise<T>): Promise<T> {
    return unlessAborted(this.#queue(ask), signal);
  }

  async #askAboutBilling(context: RequestContext): Promise<boolean> {
    const { settings } = this.#runtime;
    if (settings.current.apiKeyFallback !== "ask") return settings.current.apiKeyFallback === "on";
    const answer = await answerTo(context, BILLING_TITLE, BILLING_QUESTION);
    if (answer === undefined) return false;
    await settings
      .save({ apiKeyFallback: answer ? "on" : "off" })
      .catch((error: unknown) => context.onProgress(messageOf(error)));
    return answer;
  }

  async #askAboutEndpoint(account: Account, asker: Asker): Promise<void> {
    const runtime = this.#runtime;
    const pair = newPairOf(runtime, account);
    if (!pair || this.#declined.has(pair.id) || new AccountHealth(runtime).refusal(account)?.code !== "unpaired")
      return;
    const answer = await answerTo(asker, ENDPOINT_TITLE, `${pair.description} ${ENDPOINT_RISK}`);
    if (answer === false) this.#declined.add(pair.id);
    if (answer)
      await runtime.settings.save(({ pairedEndpoints }) => ({ pairedEndpoints: [...pairedEndpoints, pair.id] }));
  }
}

async function answerTo({ confirm, signal }: Asker, title: string, message: string): Promise<boolean | undefined> {
  if (!confirm || signal?.aborted) return undefined;
  const answer = await unlessAborted(confirm(title, message), signal);
  // A dialog that closed because its request was cancelled is no answer.
  return signal?.aborted ? undefined : answer;
}
