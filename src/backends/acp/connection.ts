import type { AnyMessage, ClientConnection } from "@agentclientprotocol/sdk";
import { within } from "../../core/abort.ts";
import { CANCELLED, type Failure, FailureError, messageOf, withAdvice } from "../../core/failure.ts";
import type { Fix } from "../../core/fix.ts";
import { isRecord, jsonIn } from "../../core/json.ts";
import { oneAtATime } from "../../core/lazy.ts";
import { formatDuration, isOlder, oneLine, tail } from "../../core/text.ts";
import type { Child, Command, Exit } from "../../runtime/processes/children.ts";
import { enforceNestingLimit } from "../../runtime/processes/nesting.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { packageVersion } from "../../runtime/version.ts";
import { missingFeature } from "./capabilities.ts";
import { type Program, requireProgram, tooOldMessage } from "./program.ts";
import {
  type Capabilities,
  type FormRequest,
  type Opened,
  type PermissionRequest,
  type Shape,
  type Update,
  WIRE,
} from "./wire.ts";

/** The parts of a connection that differ from one agent to another. */
export interface Profile {
  program: Program;
  capabilities: object;
  /** Turns a JSON-RPC error into a failure. */
  classify(code: number, text: string): Failure;
  /** Recognises, in output that is not protocol, a reason why the program will never answer. */
  diagnose(line: string): Failure | undefined;
  /** Removes what a process that ended abruptly may have left in the way. Called at each start and each exit. */
  removeLeftovers?(): void;
}

export interface SessionListener {
  onUpdate(update: Update): void;
  onPermission(request: PermissionRequest): Promise<object>;
  onForm(request: FormRequest): Promise<object>;
  onLog(line: string): void;
}

const PROTOCOL_VERSION = 1;
/** How long output may trail the exit. A tool call reported just before a crash must still be read. */
const DRAIN_MS = 200;

/** One running ACP agent. */
export class Connection {
  readonly runtime: Runtime;
  readonly child: Child;
  readonly listeners = new Map<string, SessionListener>();
  /** Settles once the process has ended, whatever ended it. */
  readonly closed: Promise<unknown>;
  version?: string;
  readonly #profile: Profile;
  /** Gemini CLI 0.72 takes ten times as long over sessions that are opened together. */
  readonly #opening = oneAtATime();
  #offered: Capabilities = {};
  /** The id of the session option that selects a model, if the agent has one. */
  #modelOption?: string;
  #rpc?: ClientConnection;
  #failure?: Failure;
  #recentLog = "";

  /** Starts the program and initializes the connection. `signal` ends the process, then or later. */
  static async start(
    runtime: Runtime,
    profile: Profile,
    command: Omit<Command, "file">,
    signal?: AbortSignal,
  ): Promise<Connection> {
    enforceNestingLimit(runtime.env);
    const file = requireProgram(runtime, profile.program);
    const connection = new Connection(runtime, profile, await runtime.children.spawn({ ...command, file }));
    signal?.addEventListener("abort", () => connection.close(), { once: true });
    try {
      if (signal?.aborted) throw new FailureError(CANCELLED);
      await connection.#initialize();
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  private constructor(runtime: Runtime, profile: Profile, child: Child) {
    this.runtime = runtime;
    this.child = child;
    this.closed = child.exited;
    this.#profile = profile;
    profile.removeLeftovers?.();
    child.exited.then(() => profile.removeLeftovers?.());
  }

  get isAlive(): boolean {
    return this.#failure === undefined;
  }

  /** `session/load` replays the history as updates before it answers. They are dropped, as no listener has its id yet. */
  async open(method: "session/new" | "session/load" | "session/resume", params: object): Promise<Opened> {
    const opened = await this.#opening(() => this.control(method, params, WIRE.opened));
    this.#modelOption ??= opened.configOptions?.find(({ category }) => category === "model")?.id;
    return opened;
  }

  /** ACP's way is a session option. Gemini CLI 0.72 has none, and takes a method of its own. */
  setModel(sessionId: string, modelId: string): Promise<unknown> {
    const configId = this.#modelOption;
    return configId
      ? this.control("session/set_config_option", { sessionId, configId, value: modelId }, WIRE.anything)
      : this.control("session/set_model", { sessionId, modelId }, WIRE.anything);
  }

  /** A request that should be answered promptly. An agent that does not answer is ended. */
  async control<T>(method: string, params: object, shape: Shape<T>): Promise<T> {
    const limitMs = this.runtime.settings.current.startupTimeoutMs;
    const timer = setTimeout(() => {
      const fix = { lead: "Run it in a terminal to see why, or run", command: "status" };
      this.close(this.#failureWithLog("unresponsive", `did not answer ${method} in ${formatDuration(limitMs)}`, fix));
    }, limitMs);
    try {
      return await this.request(method, params, shape);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Rejects only with a `FailureError`. */
  async request<T>(method: string, params: object, shape: Shape<T>): Promise<T> {
    const missing = missingFeature(this.#offered, method, params);
    if (missing) {
      const cause = `${this.#profile.program.label} does not say that it can ${missing.action}.`;
      throw new FailureError({ kind: missing.kind, ...withAdvice(cause, "Update it and pi-gemini.") });
    }
    const started = Date.now();
    const trace = (code?: number): void =>
      this.runtime.trace("rpc", { connection: this.child.pid, method, durationMs: Date.now() - started, code });
    const result = await this.#rpc?.agent.request(method, params).catch((error: unknown) => {
      const { code, data } = error as { code?: unknown; data?: unknown };
      trace(typeof code === "number" ? code : 0);
      // ACP's generic "Internal error" keeps the real reason in `data`.
      const reason = isRecord(data) && typeof data.details === "string" ? data.details : messageOf(error);
      throw new FailureError(this.#failure ?? this.#profile.classify(Number(code), reason));
    });
    trace();
    if (shape.Check(result)) return result;
    const fix = "Update it and pi-gemini.";
    throw new FailureError(
      this.#failure ?? this.#failureWithLog("invalid", `answered ${method} in an unknown form`, fix),
    );
  }

  notify(method: string, params: object): void {
    this.#rpc?.agent.notify(method, params).catch(() => {});
  }

  /** Ends the process. Requests in flight fail with `failure`. */
  close(failure: Failure = CANCELLED): Promise<void> {
    this.#failure ??= failure;
    this.#rpc?.close();
    return this.child.end();
  }

  async #initialize(): Promise<void> {
    const { program, capabilities } = this.#profile;
    const readable = this.#messages();
    // Imported only now, so that it loads while the program starts.
    const acp = await import("@agentclientprotocol/sdk");
    const asSent = (params: unknown): unknown => params;
    // A write to a dead child fails, but its exit is what gets reported.
    const writable = new WritableStream<AnyMessage>({
      write: (message) => void this.child.stdin.write(`${JSON.stringify(message)}\n`),
    });
    if (this.#failure) throw new FailureError(this.#failure);
    this.#rpc = acp
      .client({ name: "pi-gemini" })
      .onRequest("session/request_permission", asSent, async ({ params }) => {
        const answer = WIRE.permission.Check(params) && this.listeners.get(params.sessionId)?.onPermission(params);
        return answer || { outcome: { outcome: "cancelled" } };
      })
      .onRequest("elicitation/create", asSent, async ({ params }) => {
        return (
          (WIRE.form.Check(params) && this.listeners.get(params.sessionId)?.onForm(params)) || { action: "decline" }
        );
      })
      .connect({ readable, writable });

    const clientInfo = { name: "pi-gemini", title: "pi-gemini for Pi", version: packageVersion() };
    const hello = { protocolVersion: PROTOCOL_VERSION, clientInfo, clientCapabilities: capabilities };
    const { agentInfo, agentCapabilities, protocolVersion } = await this.control("initialize", hello, WIRE.initialized);
    const version = agentInfo?.version ?? undefined;
    if (version && isOlder(version, program.floor)) {
      throw new FailureError({ kind: "too-old", message: tooOldMessage(program, version) });
    }
    if (protocolVersion !== PROTOCOL_VERSION) {
      const cause = `${program.label} speaks version ${protocolVersion} of ACP, and pi-gemini version ${PROTOCOL_VERSION}.`;
      throw new FailureError({ kind: "invalid", ...withAdvice(cause, "Update it and pi-gemini.") });
    }
    this.#offered = agentCapabilities ?? {};
    this.version = version ?? "unknown";
  }

  /** The agent's requests and responses. Updates skip the SDK, and log lines between the frames are set aside. */
  #messages(): ReadableStream<AnyMessage> {
    const { lines, exited } = this.child;
    return new ReadableStream({
      start: (sdk) => {
        lines("stderr").on("data", (line: string) => this.#onLogLine(line));
        const frames = lines("stdout").on("data", (line: string) => {
          const message = parseFrame(line);
          if (!message) this.#onLogLine(line);
          else if (message.method === "session/update") this.#route(message.params);
          else if (this.isAlive) sdk.enqueue(message as AnyMessage);
        });
        const drained = new Promise((resolve) => frames.once("close", resolve));
        exited.then(async (exit) => {
          await within(DRAIN_MS, drained);
          // Lets a last response reach its caller.
          setImmediate(() => this.close(this.#exitFailure(exit)));
        });
      },
    });
  }

  #route(params: unknown): void {
    if (WIRE.update.Check(params)) this.listeners.get(params.sessionId)?.onUpdate(params.update);
  }

  #onLogLine(line: string): void {
    if (line.trim() === "") return;
    this.#recentLog = tail(`${this.#recentLog}\n${line}`, 2000);
    const fatal = this.version === undefined && this.#profile.diagnose(line);
    if (fatal) this.close(fatal);
    for (const listener of this.listeners.values()) listener.onLog(line);
  }

  #exitFailure(exit: Exit): Failure {
    if (this.version !== undefined) {
      return this.#failureWithLog("crashed", `stopped unexpectedly (${exit.description})`, "Send it again.");
    }
    // A process that was killed may start next time; one that exited by itself would do so again.
    const kind = exit.signal ? "crashed" : "unresponsive";
    return this.#failureWithLog(kind, `ended (${exit.description}) before it was ready`, { command: "status" });
  }

  #failureWithLog(kind: Failure["kind"], what: string, fix: string | Fix): Failure {
    const { label, command } = this.#profile.program;
    const lastLines = tail(oneLine(this.#recentLog.split("\n").slice(-3).join("\n")), 300);
    const cause = `${label} (${command}) ${what}${lastLines && `; it last said "${lastLines}"`}.`;
    return { kind, ...withAdvice(cause, fix), raw: this.#recentLog.trim() || undefined };
  }
}

function parseFrame(line: string): Record<string, unknown> | undefined {
  // A notice printed without its newline ends up in front of the next frame.
  const frame = jsonIn(line.slice(Math.max(0, line.indexOf('{"'))));
  return isRecord(frame) && frame.jsonrpc === "2.0" ? frame : undefined;
}
