import { FailureError } from "../../core/failure.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { ChatBackend } from "../agent.ts";
import { backgroundTasks, conversationFolder } from "./disk.ts";
import { requireReadableProject, toolGuardFor, whyAgyWouldNotAsk } from "./limits.ts";
import type { Family } from "./models.ts";
import { MAX_PROMPT_BYTES, startAgy } from "./process.ts";
import { agyAccount, agyFingerprint, chosenSignIn, fallbackSignIn } from "./sign-in.ts";

export function agyChatBackend(runtime: Runtime, onModels: (families: Family[]) => void): ChatBackend {
  return {
    provider: "antigravity",
    label: "agy",
    bridgedCallLimitMs: 180_000,
    maxPromptBytes: MAX_PROMPT_BYTES,
    // agy 1.5.8 is reported to take 720 KB and to fail at 760 KB.
    maxInstructionBytes: 680_000,
    resumesSessions: true,
    freesSessions: true,
    acceptsPromptMidTurn: true,
    sideCallMode: "native",
    listsModelsAtStart: true,
    accounts: () => [agyAccount(runtime)],
    fallbackSignIn: () => fallbackSignIn(runtime),
    usesBridge: () => runtime.settings.current.agyBridge,
    toolMode: () => "native",
    maxContextTokens: () => Number.POSITIVE_INFINITY,
    bridgeAdvice: () =>
      "agy reaches them through a small script that connects to 127.0.0.1, so check that nothing blocks it.",
    backgroundTasks(sessionId) {
      const folder = conversationFolder(runtime, sessionId);
      return folder ? backgroundTasks(folder) : [];
    },
    fingerprint: () => agyFingerprint(runtime),
    async start({ limits }, bridge, signal) {
      if (limits) await requireReadableProject(limits);
      const refusal = limits && whyAgyWouldNotAsk(runtime, chosenSignIn(runtime), limits);
      if (refusal) throw new FailureError(refusal);
      const agy = await startAgy(runtime, { limits, bridge, toolGuard: toolGuardFor(runtime, limits) }, signal);
      if (agy.families.length > 0) onModels(agy.families);
      return agy;
    },
  };
}
