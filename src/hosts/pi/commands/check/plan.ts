// Lists the checks that this computer can run: each capability on each route, once for each kind of sign-in.
import { AccountHealth } from "../../../../accounts/health.ts";
import { allowanceOf } from "../../../../accounts/sign-in.ts";
import type { Readiness, SignIn } from "../../../../core/account.ts";
import { DEFAULT_MODEL } from "../../../../core/models.ts";
import type { RouteStatus } from "../../../../core/tool-request.ts";
import { AccountOrder } from "../../../../routing/account-order.ts";
import { toolsModel } from "../../../../toolbox/gemini.ts";
import type { AgentChat } from "../../chat/agent-chat.ts";
import type { Chats } from "../../chat/chats.ts";
import type { Host } from "../../host.ts";
import type { ExtensionContext } from "../../sdk.ts";
import { STATES } from "../doctor.ts";
import { type ChatCheck, chatDirectly, chatThroughAgent } from "./chat.ts";
import { lacksWord, ROUTE_CHECKS } from "./checks.ts";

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

export interface Plan {
  checks: PlannedCheck[];
  /** Each program that was found, with its version. */
  programs: string[];
  /** What cannot be checked, and why. */
  leftOut: string[];
}

/** An agent's own instructions and tools go with each of its model calls, and a `native` turn makes three. */
const INPUT_TOKENS = { api: 1000, agent: 4000, native: 30_000 };

/** Where Google turns the account away, its refusal is what a report should show. */
const WORTH_TRYING: Readiness["state"][] = ["ready", "unconfirmed", "turned-away"];

const firstOfEach = <T>(items: T[], keyOf: (item: T) => unknown): T[] =>
  [...Map.groupBy(items, keyOf).values()].flatMap((group) => group.slice(0, 1));

export async function planChecks(host: Host, chats: Chats, ctx: ExtensionContext): Promise<Plan> {
  const model = toolsModel(host.runtime.settings.current);
  // A route has a rank only if a request could be sent on it now, so no key is billed without consent.
  const routes = (await (await host.router()).status(model, "files")).filter(({ rank }) => rank !== undefined);
  const agents = await Promise.all(chats.all.map((chat) => planChats(host, chat, ctx)));
  const onRoutes = firstOfEach(routes, ({ route, payer }) => `${route} ${payer?.signIn}`).flatMap((route) =>
    routeChecks(host, route, route.model ?? model, ctx),
  );
  return {
    checks: [...agents.flatMap(({ checks }) => checks), ...onRoutes],
    programs: agents.flatMap(({ programs }) => programs),
    leftOut: agents.flatMap(({ leftOut }) => leftOut),
  };
}

function routeChecks(host: Host, status: RouteStatus, model: string, ctx: ExtensionContext): PlannedCheck[] {
  const { route, account, payer } = status;
  const context = { only: { route, account }, session: ctx.sessionManager.getSessionId(), onProgress() {} };
  const checks = ROUTE_CHECKS.filter(({ isApiOnly }) => !isApiOnly || route === "api");
  return checks.map(({ name, notice, searches = 0, fileTokens = 0, request, faultIn }) => ({
    name,
    notice,
    way: route,
    signIn: payer?.signIn ?? "personal",
    model,
    estimate: { inputTokens: INPUT_TOKENS[route === "api" ? "api" : "agent"] + fileTokens, searches },
    async run(word, signal) {
      const router = await host.router();
      const folder = host.runtime.children.privateFolder();
      try {
        const toolRequest = { ...(await request(word, folder.path)), model };
        return faultIn(await router.run(toolRequest, { ...context, signal }), word);
      } finally {
        folder.remove();
      }
    },
  }));
}

async function planChats(host: Host, chat: AgentChat, ctx: ExtensionContext): Promise<Plan> {
  const { agent, backend } = chat;
  const health = new AccountHealth(host.runtime);
  const model = ctx.modelRegistry.find(chat.provider, DEFAULT_MODEL);
  const accounts = firstOfEach(agent.accounts(), ({ credential }) => credential?.signIn);
  const plan: Plan = { checks: [], programs: [], leftOut: [] };
  if (!model) return { ...plan, leftOut: [`${backend.label} does not list ${DEFAULT_MODEL}.`] };
  const add = (
    way: string,
    signIn: SignIn,
    inputTokens: number,
    answer: (check: ChatCheck) => Promise<string>,
  ): void => {
    const run: PlannedCheck["run"] = async (word, signal) =>
      lacksWord({ text: await answer({ model, word, signal }) }, word);
    plan.checks.push({ name: "chat", way, signIn, model: model.id, estimate: { inputTokens, searches: 0 }, run });
  };

  const { current } = new AccountOrder(host.runtime, agent, model.id);
  if (current.credential && agent.modes?.choose(current).mode === "direct") {
    add("direct mode", current.credential.signIn, INPUT_TOKENS.api, (check) => chatDirectly(ctx, check));
  }
  for (const account of accounts) {
    const { state, signIn, version } = health.readiness(account, await agent.status(account, "sign-in"));
    if (version) plan.programs = [`${backend.label} ${version}`];
    if (!signIn || !WORTH_TRYING.includes(state)) {
      plan.leftOut.push(`${backend.label} (${STATES[state]}).`);
    } else if (allowanceOf(signIn) === "thin-chat") {
      plan.leftOut.push(`${backend.label} (a personal sign-in takes only what a person types).`);
    } else {
      for (const mode of new Set([backend.sideCallMode, "native"] as const)) {
        const tokens = INPUT_TOKENS[mode === "native" ? "native" : "agent"];
        add(`${backend.label} in ${mode} mode`, signIn, tokens, (check) =>
          chatThroughAgent(host, { chat, account, mode }, check),
        );
      }
    }
  }
  return plan;
}
