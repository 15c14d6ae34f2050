import { failureWhenUsed } from "../accounts/readiness.ts";
import { API_KEY_ROUTE, allowanceOf } from "../accounts/sign-in.ts";
import type { RouteBackend } from "../backends/route-backend.ts";
import type { Account, Readiness, SignIn } from "../core/account.ts";
import type { Failure } from "../core/failure.ts";
import type { RouteName } from "../core/settings.ts";
import { ROUTE_NAMES } from "../core/settings.ts";
import type { RouteAccount, RouteChoice } from "../core/tool-request.ts";
import type { Runtime } from "../runtime/runtime.ts";

/** A back end on one account. */
export interface Route extends Required<RouteAccount> {
  backend: RouteBackend;
  readiness: Readiness;
  signIn: SignIn;
}

const UNREADABLE_SETTING: Failure = {
  kind: "missing",
  code: "disabled",
  message: `The routes setting cannot be read, so nothing was sent. List some of ${ROUTE_NAMES.join(", ")} in it, or remove it.`,
};

/** The one ordered list of routes, usable or not. */
export async function listRoutes(backends: RouteBackend[], runtime: Runtime): Promise<Route[]> {
  const { routes: setting } = runtime.settings.current;
  if (setting !== "unreadable") return routesNamed(backends, runtime, setting);
  // Any route may be one that the user meant to rule out.
  const all = await routesNamed(backends, runtime);
  return all.map((route) => ({ ...route, account: { ...route.account, problem: UNREADABLE_SETTING } }));
}

/** With no names, the order is the automatic one. */
async function routesNamed(backends: RouteBackend[], runtime: Runtime, names?: RouteName[]): Promise<Route[]> {
  const chosen = names?.length ? [...new Set(names)] : undefined;
  const ordered = (chosen ?? ROUTE_NAMES).flatMap((name) => backends.filter(({ route }) => route === name));
  const routes = await Promise.all(
    ordered.flatMap((backend) => backend.accounts(runtime).map((account) => toRoute(backend, account, runtime))),
  );
  // Naming a route is consent to whatever it bills.
  if (chosen) return routes.map((route) => ({ ...route, needsConsent: false }));
  return routes
    .filter(({ backend, readiness }) => !(backend.isOptional && readiness.state === "missing"))
    .sort((a, b) => Number(a.isFallback) - Number(b.isFallback));
}

async function toRoute(backend: RouteBackend, listed: RouteAccount, runtime: Runtime): Promise<Route> {
  const readiness = await backend.status(runtime, listed.account, "files");
  const signIn = readiness.signIn ?? "personal";
  return { isFallback: false, needsConsent: false, ...listed, backend, readiness, signIn };
}

/** Why the route can take no request at all, if it cannot. */
export function setupFailure({ account, readiness, signIn }: Route): Failure | undefined {
  const failure = account.problem ?? failureWhenUsed(readiness);
  if (failure || allowanceOf(signIn) === "everything") return failure;
  return { kind: "auth", message: "Google allows no tool requests on a personal sign-in.", fix: API_KEY_ROUTE };
}

/** Without a choice, any route will do. */
export const isChosen = ({ backend, account }: Route, only?: RouteChoice): boolean =>
  !only || (backend.route === only.route && account.name === only.account);

export const isSameAccount = (a: Account, b: Account): boolean => a.issuer === b.issuer && a.name === b.name;

export const labelOf = (route: RouteName, account: string): string =>
  account === "default" ? route : `${route} (${account})`;
