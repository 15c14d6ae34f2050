// Lists the checks that this computer can run: each capability on each route, once for each kind of sign-in.

import type { RouteStatus } from "../../../core/tool-request.ts";
import { toolsModel } from "../../../toolbox/gemini.ts";
import { Screen } from "../../../workspace/screen/screen.ts";
import type { Admin } from "../admin.ts";
import { ROUTE_CHECKS } from "./checks.ts";
import type { CheckPlan, PlannedCheck } from "./planned.ts";
import { checkReview, REVIEW_STEPS } from "./review.ts";

/** An agent's own instructions and tools go with each of its model calls, and a `native` turn makes three. */
export const INPUT_TOKENS = { api: 1000, agent: 4000, native: 30_000 };

export const firstOfEach = <T>(items: T[], keyOf: (item: T) => unknown): T[] =>
  [...Map.groupBy(items, keyOf).values()].flatMap((group) => group.slice(0, 1));

export async function planChecks(admin: Admin): Promise<CheckPlan> {
  const model = toolsModel(admin.runtime.settings.current);
  // A route has a rank only if a request could be sent on it now, so no key is billed without consent.
  const routes = (await (await admin.router()).status(model, "files")).filter(({ rank }) => rank !== undefined);
  const chats = (await admin.chat?.planChecks()) ?? [];
  const onRoutes = firstOfEach(routes, ({ route, payer }) => `${route} ${payer?.signIn}`).flatMap((route) => [
    ...routeChecks(admin, route, route.model ?? model),
    ...reviewChecks(admin, route, route.model ?? model),
  ]);
  return {
    checks: [...chats.flatMap(({ checks }) => checks), ...onRoutes],
    programs: chats.flatMap(({ programs }) => programs),
    leftOut: chats.flatMap(({ leftOut }) => leftOut),
  };
}

/** Only these two routes let the reviewer look around. */
function reviewChecks(admin: Admin, { route, account, payer }: RouteStatus, model: string): PlannedCheck[] {
  if (route !== "api" && route !== "acp") return [];
  const estimate = { inputTokens: REVIEW_STEPS * INPUT_TOKENS.agent, searches: 0 };
  const run: PlannedCheck["run"] = (_word, signal) => checkReview(admin, { route, account }, signal);
  return [{ name: "planted bugs", way: route, signIn: payer?.signIn ?? "personal", model, estimate, run }];
}

function routeChecks(admin: Admin, { route, account, payer }: RouteStatus, model: string): PlannedCheck[] {
  const context = { only: { route, account }, session: admin.sessionId, onProgress() {} };
  const checks = ROUTE_CHECKS.filter(({ isApiOnly }) => !isApiOnly || route === "api");
  return checks.map(({ name, notice, searches = 0, fileTokens = 0, request, faultIn }) => ({
    name,
    notice,
    way: route,
    signIn: payer?.signIn ?? "personal",
    model,
    estimate: { inputTokens: INPUT_TOKENS[route === "api" ? "api" : "agent"] + fileTokens, searches },
    async run(word, signal) {
      const router = await admin.router();
      const folder = admin.runtime.children.privateFolder();
      try {
        const toolRequest = await new Screen(admin.runtime, folder.path).request({
          ...(await request(word, folder.path)),
          model,
        });
        return faultIn(await router.run(toolRequest, { ...context, signal }), word);
      } finally {
        folder.remove();
      }
    },
  }));
}
