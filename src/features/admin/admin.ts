import type { Agent } from "../../backends/agent.ts";
import type { Ui } from "../../core/ui.ts";
import type { Router } from "../../routing/router.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { ResultListing } from "../results/manage.ts";
import type { CheckPlan } from "./check/planned.ts";

/** What a host gives an admin command. */
export interface Admin {
  runtime: Runtime;
  ui: Ui;
  cwd: string;
  /** Absent in a shell, where each command stands alone. */
  sessionId?: string;
  agents: Agent[];
  router(): Promise<Router>;
  /** A router of its own, for settings that are being tried. The caller closes it. */
  createRouter(runtime: Runtime): Promise<Router>;
  /** Shows stored results as a list to move about in, where the host can draw one. */
  browse?(listing: ResultListing): Promise<void>;
  chat?: AdminChat;
}

/** What a host that offers chat models adds. */
export interface AdminChat {
  /** What the user types to see every route. */
  routesCommand: string;
  /** The provider of the selected model. */
  provider?: string;
  knowsModel(id: string): boolean;
  /** The provider has been seen to work. */
  onReady(provider: string): void;
  /** A running program keeps the sign-in that it started with, so this ends it. */
  onLogin(provider: string): Promise<void>;
  /** Offers to move the chat to the provider, and resolves to what the user should do next. */
  offer(provider: string): Promise<string>;
  planChecks(): Promise<CheckPlan[]>;
}

/** What a command has to say. It throws if it failed. */
export interface CommandOutput {
  text: string;
  /** It ran, and found that something does not work. */
  needsAttention?: boolean;
  /** For scripts. */
  data?: object;
}

export const agentOf = ({ agents }: Admin, { provider }: { provider: string }): Agent =>
  agents.find(({ definition }) => definition.provider === provider) as Agent;
