// The parts of ACP that we read. The SDK's own schemas drop `agy`'s extra fields and log unknown updates over the TUI.
import { type Static, type TSchema, Type } from "typebox";
import { Compile } from "typebox/compile";
import { once } from "../../core/lazy.ts";

const maybe = <T extends TSchema>(schema: T) => Type.Optional(Type.Union([schema, Type.Null()]));
const text = maybe(Type.String());
const number = maybe(Type.Number());

const ToolCall = Type.Object({
  toolCallId: Type.String(),
  name: text,
  title: text,
  kind: text,
  status: text,
  locations: maybe(Type.Array(Type.Object({ path: Type.String() }))),
  content: maybe(
    Type.Array(
      Type.Object({
        type: Type.String(),
        content: maybe(Type.Object({ text })),
        path: text,
        oldText: text,
        newText: text,
      }),
    ),
  ),
  rawInput: Type.Optional(Type.Unknown()),
  rawOutput: Type.Optional(Type.Unknown()),
});

const Update = Type.Union([
  Type.Object({
    sessionUpdate: Type.Enum(["agent_message_chunk", "agent_thought_chunk"]),
    content: Type.Object({ text: Type.String() }),
    _meta: maybe(Type.Object({ retry: maybe(Type.Boolean()) })),
  }),
  Type.Object({ sessionUpdate: Type.Enum(["tool_call", "tool_call_update"]), ...ToolCall.properties }),
  Type.Object({ sessionUpdate: Type.Literal("usage_update"), used: Type.Number() }),
]);

const PermissionRequest = Type.Object({
  sessionId: Type.String(),
  toolCall: ToolCall,
  options: Type.Array(Type.Object({ optionId: Type.String(), kind: Type.String() })),
});

const Choices = Type.Array(Type.Object({ const: Type.String(), title: text }));
const Values = Type.Array(Type.String());
const FormRequest = Type.Object({
  sessionId: Type.String(),
  message: text,
  requestedSchema: Type.Object({
    properties: Type.Record(
      Type.String(),
      Type.Object({
        type: text,
        title: text,
        oneOf: maybe(Choices),
        enum: maybe(Values),
        items: maybe(Type.Object({ anyOf: maybe(Choices), oneOf: maybe(Choices), enum: maybe(Values) })),
      }),
    ),
  }),
});

const flag = maybe(Type.Boolean());
const present = maybe(Type.Object({}));
const Capabilities = Type.Object({
  loadSession: flag,
  sessionCapabilities: maybe(Type.Object({ resume: present, close: present })),
  mcpCapabilities: maybe(Type.Object({ http: flag })),
  promptCapabilities: maybe(Type.Object({ image: flag })),
});

const Initialized = Type.Object({
  protocolVersion: Type.Number(),
  agentInfo: maybe(Type.Object({ version: text })),
  agentCapabilities: maybe(Capabilities),
});

const Opened = Type.Object({
  sessionId: text,
  models: maybe(Type.Object({ availableModels: Type.Array(Type.Object({ modelId: Type.String(), name: text })) })),
  configOptions: maybe(Type.Array(Type.Object({ id: Type.String(), category: text }))),
  modes: maybe(Type.Object({ currentModeId: text })),
  _meta: Type.Optional(Type.Unknown()),
});

const ModelUsage = Type.Object({
  model: Type.String(),
  token_count: Type.Object({ input_tokens: Type.Number(), output_tokens: Type.Number() }),
});
const Stopped = Type.Object({
  stopReason: Type.String(),
  usage: maybe(
    Type.Object({ inputTokens: number, outputTokens: number, cachedReadTokens: number, thoughtTokens: number }),
  ),
  _meta: maybe(Type.Object({ quota: maybe(Type.Object({ model_usage: maybe(Type.Array(ModelUsage)) })) })),
});

export type Capabilities = Static<typeof Capabilities>;
export type ToolCall = Static<typeof ToolCall>;
export type Update = Static<typeof Update>;
export type PermissionRequest = Static<typeof PermissionRequest>;
export type FormRequest = Static<typeof FormRequest>;
export type Opened = Static<typeof Opened>;
export type Stopped = Static<typeof Stopped>;

export interface Shape<T> {
  Check(value: unknown): value is T;
}

/** Compiled on first use, since a request on the `api` route loads this file and checks nothing. */
function shapeOf<Schema extends TSchema>(schema: Schema): Shape<Static<Schema>> {
  const compiled = once(() => Compile(schema));
  return { Check: (value): value is Static<Schema> => compiled().Check(value) };
}

export const WIRE = {
  update: shapeOf(Type.Object({ sessionId: Type.String(), update: Update })),
  permission: shapeOf(PermissionRequest),
  form: shapeOf(FormRequest),
  initialized: shapeOf(Initialized),
  opened: shapeOf(Opened),
  stopped: shapeOf(Stopped),
  anything: shapeOf(Type.Unknown()),
};

/** The protocol's error code for a missing sign-in. */
export const AUTH_REQUIRED = -32_000;
