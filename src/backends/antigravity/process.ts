import { AccountHealth } from "../../accounts/health.ts";
import { afterFailedStart, failureWhenUsed } from "../../accounts/readiness.ts";
import type { Readiness, SignIn } from "../../core/account.ts";
import { BRIDGE_NAME, type BridgeAddress } from "../../core/bridge.ts";
import { BANNED, type Failure, FailureError, failureOf, OVERFLOW, withAdvice } from "../../core/failure.ts";
import { withFix } from "../../core/fix.ts";
import type { Limits } from "../../core/limits.ts";
import { resolveModel } from "../../core/models.ts";
import type { AgentSession } from "../../core/session.ts";
import { clip, oneLine } from "../../core/text.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { Connection, type Profile } from "../acp/connection.ts";
import { Session, type ToolGuard } from "../acp/session.ts";
import { AUTH_REQUIRED, type Opened, WIRE } from "../acp/wire.ts";
import type { AgentProcess, SessionOptions } from "../agent.ts";
import { classifyApiError } from "../api/errors.ts";
import { whyAgyWouldNotAsk } from "./limits.ts";
import { type Family, familiesOf, variantOf } from "./models.ts";
import {
  agyAccount,
  agyProgram,
  agyStatus,
  authentication,
  chosenSignIn,
  fallbackSignIn,
  profileFlags,
  requireNoConsumerTier,
  SIGNED_OUT,
} from "./sign-in.ts";
import { AgyTranslator } from "./translator.ts";

export interface AgyLaunch {
  /** Without them it runs in an empty private folder, and may use none of its own tools that ask. */
  limits?: Limits;
  bridge?: BridgeAddress;
  toolGuard: ToolGuard;
}

export interface AgyProcess extends AgentProcess {
  families: Family[];
}

/** agy silently cuts a longer prompt, at somewhere from 128 KiB up. */
export const MAX_PROMPT_BYTES = 112 * 1024;

const keyFallbackNotice = (runtime: Runtime): string =>
  `agy is signed out, so ${agyAccount(runtime, "api-key").credential?.source} is used, and its project pays.`;

function classify(runtime: Runtime, signIn: SignIn, code: number, raw: string): Failure {
  const known = classifyApiError(code >= 400 ? code : undefined, raw);
  if (known.kind === "banned") new AccountHealth(runtime).recordBan(agyAccount(runtime, signIn));
  if (code === AUTH_REQUIRED && /auth/i.test(raw)) return { ...SIGNED_OUT, raw };
  if (/no messages fit within the context/i.test(raw)) return { ...OVERFLOW, raw };
  if (/(session|conversation).{0,60}not found|unknown session/i.test(raw)) {
    return { kind: "session-lost", ...withAdvice("agy lost the conversation.", "Send it again."), raw };
  }
  if (known.kind !== "transient" || known.status !== undefined) return known;
  return { kind: "invalid", message: `agy could not do that: ${clip(oneLine(raw), 300)}`, raw };
}

async function statusBeforeStart(runtime: Runtime): Promise<Readiness> {
  const found = await agyStatus(runtime, "version");
  const isBanned = new AccountHealth(runtime).isBanned(agyAccount(runtime));
  return isBanned ? { ...found, state: "banned", gap: withFix(BANNED, runtime.commandFor) } : found;
}

/** Starts `agy acp` and learns its sign-in in a bare session, before anything of ours is sent. */
export async function startAgy(runtime: Runtime, launch: AgyLaunch, signal: AbortSignal): Promise<AgyProcess> {
  // Asked first, because a release from before `acp` would take that word for a prompt.
  const failure = failureWhenUsed(await statusBeforeStart(runtime));
  if (failure) throw new FailureError(failure);
  return signInAndStart(runtime, launch, signal);
}

async function signInAndStart(runtime: Runtime, launch: AgyLaunch, signal?: AbortSignal): Promise<AgyProcess> {
  const signIn = chosenSignIn(runtime);
  try {
    return await startAs(signIn, runtime, launch, signal);
  } catch (error) {
    if (!fallbackSignIn(runtime) || failureOf(error).code !== "signed-out") throw error;
    return startAs("api-key", runtime, launch, signal, keyFallbackNotice(runtime));
  }
}

/** Tries the sign-in in a bare session, which calls no model. A business one is left alone: it may open a browser. */
export async function confirmSignIn(runtime: Runtime): Promise<Readiness> {
  const found = await statusBeforeStart(runtime);
  if (failureWhenUsed(found) || found.signIn === "business") return found;
  try {
    const agy = await signInAndStart(runtime, { toolGuard: () => undefined });
    await agy.close();
    return { ...found, state: "ready", signIn: agy.signIn };
  } catch (error) {
    return afterFailedStart(found, failureOf(error), runtime.commandFor);
  }
}

async function startAs(
  signIn: SignIn,
  runtime: Runtime,
  launch: AgyLaunch,
  signal?: AbortSignal,
  notice?: string,
): Promise<AgyProcess> {
  // The sign-in may be a fallback, whose key no caller has seen.
  const refusal = new AccountHealth(runtime).refusalOfFreeCall(agyAccount(runtime, signIn));
  if (refusal) throw new FailureError(refusal);
  const program = agyProgram(runtime);
  const profile: Profile = {
    program,
    capabilities: { fs: { readTextFile: false, writeTextFile: false }, terminal: false, elicitation: { form: {} } },
    classify: (code, raw) => classify(runtime, signIn, code, raw),
    diagnose: () => undefined,
  };
  const folder = launch.limits ? undefined : runtime.children.privateFolder();
  const cwd = launch.limits?.cwd ?? folder?.path ?? "";
  const command = { args: ["acp", ...profileFlags(runtime, signIn)], cwd, env: program.env };
  let connection: Connection | undefined;
  try {
    connection = await Connection.start(runtime, profile, command, signal);
    const credentials = authentication(runtime, signIn);
    if (credentials) await connection.control("authenticate", credentials, WIRE.anything);
    const bare = await connection.open("session/new", { cwd, mcpServers: [] });
    requireNoConsumerTier(signIn, bare);
    const running = new RunningAgy(connection, signIn, { ...launch, cwd }, bare, notice);
    void connection.closed.then(() => folder?.remove());
    return running;
  } catch (error) {
    await connection?.close();
    folder?.remove();
    throw error;
  }
}

class RunningAgy implements AgyProcess {
  readonly signIn: SignIn;
  readonly families: Family[];
  readonly closed: Promise<unknown>;
  readonly #connection: Connection;
  readonly #launch: AgyLaunch & { cwd: string };
  /** The empty session that showed the sign-in. A chat with no instructions or tools reuses it. */
  #bare?: Opened;
  #notice?: string;

  constructor(
    connection: Connection,
    signIn: SignIn,
    launch: AgyLaunch & { cwd: string },
    bare: Opened,
    notice?: string,
  ) {
    this.signIn = signIn;
    this.families = familiesOf(bare.models?.availableModels ?? []);
    this.closed = connection.closed;
    this.#connection = connection;
    this.#launch = launch;
    this.#bare = bare;
    this.#notice = notice;
  }

  get isAlive(): boolean {
    return this.#connection.isAlive;
  }

  async open(options: SessionOptions): Promise<AgentSession> {
    const connection = this.#connection;
    const health = new AccountHealth(connection.runtime);
    const account = agyAccount(connection.runtime, this.signIn);
    if (health.isBanned(account)) throw new FailureError(BANNED);
    const opened = await this.#openSession(options);
    const id = opened.sessionId ?? options.resume ?? "";
    // Asked before each prompt, of a chat, a summary or a tool, since agy's settings can change while it runs.
    const refusal = (): Failure | undefined =>
      health.isBanned(account)
        ? BANNED
        : whyAgyWouldNotAsk(connection.runtime, this.signIn, this.#launch.limits, opened.modes?.currentModeId);
    if (this.#notice) options.host.onEvent({ type: "notice", kind: "warning", text: this.#notice });
    this.#notice = undefined;

    const onBan = (): void => {
      health.recordBan(account);
      void connection.close(BANNED);
    };
    const translator = new AgyTranslator({ bridged: options.bridged, toolGuard: this.#launch.toolGuard, onBan });
    const select: AgentSession["select"] = async (model) => {
      const value = variantOf(this.#familyOf(model.id), model.thinking);
      await connection.control("session/set_config_option", { sessionId: id, configId: "model", value }, WIRE.anything);
    };
    return new Session(
      connection,
      id,
      {
        translator,
        select,
        refusal,
        // agy cannot rewind a conversation, so a prompt that it has begun to answer stays in it.
        fateOfCancelled: (hasBegun) => (hasBegun ? "kept" : "unknown"),
        release: () => this.#closeSession(id),
      },
      options.host,
    );
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  async #openSession({ instructions, bridged, resume }: SessionOptions): Promise<Opened> {
    const bare = this.#bare;
    this.#bare = undefined;
    if (bare && !instructions && bridged.length === 0 && !resume) return bare;
    if (bare?.sessionId) this.#closeSession(bare.sessionId);

    const { cwd, bridge } = this.#launch;
    // Over stdio: agy drops an HTTP server in silence unless it runs a second process for each session.
    const mcpServers = bridged.length > 0 && bridge ? [{ name: BRIDGE_NAME, ...bridge.stdio }] : [];
    const params = {
      cwd,
      mcpServers,
      ...(instructions && { _meta: { antigravity: { systemPrompt: { append: instructions } } } }),
    };
    // `session/resume`, unlike `session/load`, replays nothing.
    const opened = await (resume
      ? this.#connection.open("session/resume", { ...params, sessionId: resume })
      : this.#connection.open("session/new", params));
    requireNoConsumerTier(this.signIn, opened);
    return opened;
  }

  #closeSession(sessionId: string): void {
    this.#connection.request("session/close", { sessionId }, WIRE.anything).catch(() => {});
  }

  #familyOf(model: string): Family {
    const names = [model, resolveModel(model), model.replace(/-preview$/, "")];
    const family = names.flatMap((name) => this.families.find(({ id }) => id === name) ?? [])[0];
    if (family) return family;
    const offered = this.families.map(({ id }) => id).join(", ");
    throw new FailureError({
      kind: "invalid",
      message: `agy does not offer ${model} on this sign-in. Pick one of: ${offered}.`,
    });
  }
}
