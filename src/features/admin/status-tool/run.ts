import { isQuota } from "../../../accounts/health.ts";
import { describeCredential, PAYERS, whoPays } from "../../../accounts/sign-in.ts";
import type { Report } from "../../../archive/report.ts";
import { type CommandFor, withFix } from "../../../core/fix.ts";
import { formatDuration } from "../../../core/text.ts";
import type { RouteStatus } from "../../../core/tool-request.ts";
import { gapsOf, notesOf } from "../../../core/warning.ts";
import { labelOf } from "../../../routing/routes.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import { toolsModel } from "../../../toolbox/gemini.ts";

const isSetUp = ({ readiness }: RouteStatus): boolean => ["ready", "unconfirmed"].includes(readiness.state);
const isOutOfQuota = ({ cooldown }: RouteStatus): boolean => isQuota(cooldown);
const onOff = (isOn: boolean): string => (isOn ? "on" : "off");

export function statusReport({ settings: file, commandFor }: Runtime, routes: RouteStatus[]): Report {
  const settings = file.current;
  const model = routes.find(({ rank }) => rank === 0)?.model ?? toolsModel(settings);
  const usable = routes.filter(({ rank }) => rank !== undefined);
  const ready = usable.length > 0;
  const switches =
    `Search is ${onOff(settings.searchEnabled)}, the cache ${onOff(settings.cacheEnabled)} and recall ` +
    `${onOff(settings.recallEnabled)}. Reading files is ${settings.toolsPolicy.filesystemRead === true ? "" : "not "}granted.`;
  const headline = ready ? `Ready, on ${model}. The routes, in order:` : "Not ready: no route to Gemini can be used.";
  const accounts = [...Map.groupBy(routes, ({ account }) => account)];
  return {
    text: [headline, routes.map((route, index) => routeLine(route, index, commandFor)).join("\n"), switches].join(
      "\n\n",
    ),
    gaps: gapsOf("not-ready", !ready && headline),
    notes: notesOf("settings", ...file.problems),
    data: {
      ready,
      model,
      routes: routes.map(({ route, account, readiness, payer, cooldown }) => ({
        route,
        account,
        ...readiness,
        payer: readiness.signIn && PAYERS[readiness.signIn].payer,
        credential: payer && describeCredential(payer),
        restingUntil: cooldown && new Date(cooldown.until).toISOString(),
      })),
      apiKeyFallback: routes.some((route) => route.route === "api" && isSetUp(route)),
      quotaExhausted: routes
        .filter(isOutOfQuota)
        .map(({ route, account, cooldown }) => ({ route, account, model, until: cooldown?.until })),
      accountPool: accounts.map(([name, own]) => ({ name, available: own.some((route) => usable.includes(route)) })),
      modelAdapter: { offered: settings.offerModelAdapter },
    },
  };
}

/** Which route the next request would take, and who would pay. */
export function routeSummary(routes: RouteStatus[]): string {
  const next = routes.find(({ rank }) => rank === 0);
  return next?.payer
    ? `ready, by ${labelOf(next.route, next.account)}: ${whoPays(next.payer)}.`
    : "no route can be used.";
}

function routeLine(
  { route, account, readiness, payer, cooldown }: RouteStatus,
  index: number,
  commandFor: CommandFor,
): string {
  const { state, version, gap } = readiness;
  return [
    `${index + 1}. ${labelOf(route, account)}: ${state.replace("-", " ")}${version ? ` (version ${version})` : ""}.`,
    payer && `Uses: ${whoPays(payer)}.`,
    cooldown &&
      `${isQuota(cooldown) ? "Not tried" : "Tried last"} for ${formatDuration(cooldown.until - Date.now())}: ${withFix(cooldown.failure, commandFor)}`,
    gap,
  ]
    .filter(Boolean)
    .join(" ");
}
