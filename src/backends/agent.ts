import type { Account, Readiness, SignIn, StatusDepth } from "../core/account.ts";
import type { BridgeAddress } from "../core/bridge.ts";
import type { Limits } from "../core/limits.ts";
import type { AgentSession, SessionHost } from "../core/session.ts";
import type { Env } from "../core/settings.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { RouteBackend } from "./route-backend.ts";

/** `pi`: the agent has Pi's tools and no others. `native`: it uses its own, in the project. */
export type ToolMode = "pi" | "native";

export interface ModeChoice {
  /** `direct`: no program runs, and the API is called with the account's credential. */
  mode: ToolMode | "direct";
  /** Completes "because …". */
  reason: string;
}

/** For an agent whose models can also be reached without its program. It imports nothing heavy. */
export interface ChatModes {
  /** In the user's order, and never empty. */
  accounts(): Account[];
  choose(account: Account, model?: string): ModeChoice;
}

export interface SessionOptions {
  host: SessionHost;
  /** The system prompt in `pi` mode; in `native` mode, an addition to the agent's own. */
  instructions: string;
  /** The names of the tools that the bridge has for this session. */
  bridged: string[];
  /** The id of a session to pick up again. */
  resume?: string;
  /** A copy of that session's `logFile`, for an agent that does not resume in place. The session gets a new id. */
  savedLog?: string;
}

export interface AgentProcess {
  readonly signIn: SignIn;
  readonly isAlive: boolean;
  readonly closed: Promise<unknown>;
  open(options: SessionOptions): Promise<AgentSession>;
  close(): Promise<void>;
}

/** All that is fixed when a process starts. A chat whose launch changes gets a new process. */
export interface Launch {
  account: Account;
  mode: ToolMode;
  /** Absent in `pi` mode and for side calls, which run in an empty private folder. */
  limits?: Limits;
  /** The model of its first prompt. */
  model: string;
  /** The models that may be selected with a thinking level. */
  models: string[];
}

/** One of Google's programs, as a chat needs it. */
export interface ChatBackend {
  readonly provider: string;
  /** The program's name in messages. */
  readonly label: string;
  /** After this long the agent abandons a bridged call in `native` mode. */
  readonly bridgedCallLimitMs: number;
  /** The agent misreads a bridged result that is marked as an error, or whose text is JSON. */
  readonly needsPlainResults?: boolean;
  /** The agent silently cuts a longer prompt. */
  readonly maxPromptBytes?: number;
  /** The longest instructions that the agent accepts. */
  readonly maxInstructionBytes?: number;
  /** Another process can resume a session in place, by its id. Otherwise it takes a copy of the session's log. */
  readonly resumesSessions: boolean;
  /** A released session's memory is freed. If not, the process is replaced after `maxPromptSessions`. */
  readonly freesSessions: boolean;
  /** A session takes a second prompt while the first is still running. */
  readonly acceptsPromptMidTurn: boolean;
  /** The mode for summaries and other side calls: one in which instructions are sent apart from the prompt. */
  readonly sideCallMode: ToolMode;
  /** It lists its models as its process starts, and not with each session. */
  readonly listsModelsAtStart?: boolean;
  accounts(): Account[];
  /** The sign-in that takes over if the account's own turns out to be signed out, which only a start can show. */
  fallbackSignIn?(): SignIn | undefined;
  /** False where the user has turned the bridge off. */
  usesBridge?(): boolean;
  toolMode(account: Account): ToolMode;
  /** A session past this size is rebuilt, before the agent starts to compress it unannounced. */
  maxContextTokens(mode: ToolMode): number;
  /** Why the bridge may not have connected, and the fix. */
  bridgeAdvice(launch: Launch): string;
  /** The commands that a session has sent to the background. */
  backgroundTasks?(sessionId: string): { id: string; isFinished: boolean }[];
  /** Differs whenever `start` would launch the program differently, for a setting or for the model. */
  fingerprint(model: string): unknown;
  /** Resolves once the sign-in is known, before anything of ours has been sent. */
  start(launch: Launch, bridge: BridgeAddress, signal: AbortSignal): Promise<AgentProcess>;
}

/** A model as its agent offers it. `levels` are its thinking levels, where the agent names them. */
export interface AgentModel {
  id: string;
  name?: string;
  levels?: string[];
}

/** A program's own interactive sign-in. */
export interface LoginCommand {
  /** The program's full path, and its name as the user would type it. */
  file: string;
  command: string;
  args: string[];
  env: Env;
  /** Tells the user how to get back. */
  hint: string;
}

/** One agent CLI. All that differs between two of them is behind this interface. */
export interface Agent {
  readonly definition: AgentDefinition;
  /** Absent where every chat needs the program. */
  readonly modes?: ChatModes;
  /** In the user's order, and never empty. */
  accounts(): Account[];
  status(account: Account, depth: StatusDepth): Promise<Readiness>;
  /** `onModels` hears the list of models whenever the program gives one. */
  createChatBackend(onModels: (models: AgentModel[]) => void): ChatBackend;
  /** The routes by which it serves the tools. */
  createRoutes(): Promise<RouteBackend[]>;
  /** Rejects if the program is not there to sign in to. */
  loginCommand(account: Account): Promise<LoginCommand>;
}

/** What a host must know of an agent at start-up. It imports nothing heavy. */
export interface AgentDefinition {
  /** The provider's id, as in `gemini-acp/gemini-3.8-flash`. */
  provider: string;
  /** The provider's name in lists. */
  name: string;
  /** The program's name in messages. */
  label: string;
  /** What the `login` command calls it. The first is the usual one. */
  loginNames: [string, ...string[]];
  /** Offered until the program has said which models the account has. */
  builtInModels: AgentModel[];
  /** The program asks again by itself after an empty reply, so we must not. */
  retriesEmptyReplies: boolean;
  /** Whether there is anything to try a prompt on. It reads only files. */
  isSetUp(runtime: Runtime): Promise<boolean>;
  load(runtime: Runtime): Promise<Agent>;
  /** The same as `Agent.modes`, without loading the code that runs the program. */
  loadModes?(runtime: Runtime): Promise<ChatModes>;
}
