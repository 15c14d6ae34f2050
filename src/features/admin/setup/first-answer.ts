import { Consent } from "../../../accounts/consent.ts";
import { geminiAccounts } from "../../../accounts/gemini-accounts.ts";
import { type Failure, failureOf } from "../../../core/failure.ts";
import { clip, oneLine } from "../../../core/text.ts";
import { type RouteChoice, RoutesError } from "../../../core/tool-request.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import { toolsModel } from "../../../toolbox/gemini.ts";
import { Screen } from "../../../workspace/screen/screen.ts";
import type { Admin } from "../admin.ts";

const QUESTION = "Say hello to a new user in one short sentence.";

/** The failure of a request that was held to one route. */
export const onlyFailureOf = (error: unknown): Failure =>
  (error instanceof RoutesError && error.reasons[0]?.failure) || failureOf(error);

/** Asks Gemini one small question on `runtime`'s settings, which need not have been saved. Resolves to what to say. */
export async function firstAnswer(
  { ui, sessionId: session, createRouter }: Admin,
  runtime: Runtime,
  only: RouteChoice,
): Promise<string | Failure> {
  const router = await createRouter(runtime);
  const content = [{ type: "text" as const, text: QUESTION }];
  const request = await new Screen(runtime, runtime.home).request({
    kind: "answer",
    model: toolsModel(runtime.settings.current),
    content,
  });
  try {
    // The question cannot be put while the host shows that it is waiting.
    const account = geminiAccounts(runtime).find(({ name }) => name === only.account);
    if (account) await new Consent(runtime).toEndpoint(account, ui);
    const { text } = await ui.wait("Asking Gemini one short question…", (signal) =>
      router.run(request, { only, session, signal, onProgress() {} }),
    );
    return `It works. Gemini answered: "${clip(oneLine(text), 200)}"`;
  } catch (error) {
    return onlyFailureOf(error);
  } finally {
    await router.close();
  }
}
