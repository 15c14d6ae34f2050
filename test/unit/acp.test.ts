// What the ACP specification asks of a client, against an agent that exists only in memory.
import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { Connection } from "../../src/backends/acp/connection.ts";
import { fillForm } from "../../src/backends/acp/form.ts";
import { Session } from "../../src/backends/acp/session.ts";
import { WIRE } from "../../src/backends/acp/wire.ts";
import { AgyTranslator } from "../../src/backends/antigravity/translator.ts";
import { home } from "./accounts/support.ts";

function openAgent(protocolVersion: number, agentCapabilities?: object, opened: object = {}) {
  const { runtime } = home();
  const stdout = new PassThrough({ objectMode: true });
  const received: any[] = [];
  const send = (message: object) => stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }));
  const stdin = new PassThrough().on("data", (line) => {
    const message = JSON.parse(line);
    received.push(message);
    if (message.method === "initialize") send({ id: message.id, result: { protocolVersion, agentCapabilities } });
    else if (message.method && "id" in message && message.params.prompt?.[0].type !== "text")
      send({ id: message.id, result: opened });
  });
  const lines = (from: string) => (from === "stdout" ? stdout : new PassThrough());
  const child: any = { stdin, lines, redactor: runtime.redactor(), exited: new Promise(() => {}), async end() {} };
  runtime.children.spawn = async () => child;
  const profile: any = { program: { label: "The agent", command: process.execPath }, capabilities: {} };
  return { received, send, connecting: Connection.start(runtime, profile, { args: [], cwd: "", env: {} }) };
}

test("an agent that answers with another version of the protocol is not used", async () => {
  const { connecting, received } = openAgent(2);
  await expect(connecting).rejects.toThrow("speaks version 2 of ACP");
  expect(received).toMatchObject([{ params: { protocolVersion: 1, clientInfo: { version: manifest.version } } }]);
});

test.for<[string, object, object, string]>([
  ["session/load", {}, { loadSession: true }, "session-lost"],
  ["session/resume", {}, { sessionCapabilities: { resume: {} } }, "session-lost"],
  ["session/close", {}, { sessionCapabilities: { close: {} } }, "unfit"],
  ["session/new", { mcpServers: [{ type: "http" }] }, { mcpCapabilities: { http: true } }, "unfit"],
  ["session/prompt", { prompt: [{ type: "image" }] }, { promptCapabilities: { image: true } }, "unfit"],
])("%s with %j is sent only to an agent that offers %j", async ([method, params, capabilities, kind]) => {
  const [without, offering] = [openAgent(1), openAgent(1, capabilities)];
  const send = async ({ connecting }) => (await connecting).request(method, params, WIRE.anything);
  await expect(send(without)).rejects.toMatchObject({ failure: { kind } });
  await send(offering);
  expect([without.received.at(-1).method, offering.received.at(-1).method]).toEqual(["initialize", method]);
});

test.for<[object, object]>([
  [{ configOptions: [{ id: "llm", category: "model" }] }, { params: { configId: "llm", value: "flash" } }],
  [{}, { method: "session/set_model", params: { modelId: "flash" } }],
])("a model is chosen in the way that the session offers: %j", async ([opened, request]) => {
  const { connecting, received } = openAgent(1, {}, opened);
  const connection = await connecting;
  await connection.open("session/new", {});
  await connection.setModel("s", "flash");
  expect(received.at(-1)).toMatchObject(request);
});

test("a form shows its message, can be changed before it is sent, and is cancelled if dismissed", async () => {
  const properties = { a: { type: "string", title: "Colour?" }, b: { type: "string", title: "Shade?" } };
  const form = { sessionId: "s", message: "For the logo.", requestedSchema: { properties } };
  const shown: string[] = [];
  const answering = (...answers: string[]): any => ({
    ask: async ({ text }) => shown.push(text) && (answers.length > 0 ? [answers.shift()] : undefined),
  });
  const changed = await fillForm(form, answering("red", "dark", "Change them", "teal", "pale", "Send them"));
  expect(changed).toEqual({ action: "accept", content: { a: "teal", b: "pale" } });
  expect([shown[0], shown[2]]).toEqual(["For the logo.\nColour?", "Send these answers?\nColour? red\nShade? dark"]);
  for (const answers of [[], ["red", "dark"]]) {
    expect(await fillForm(form, answering(...answers))).toEqual({ action: "cancel" });
  }
});

test("a permission request is refused by a No, and cancelled with its turn", async () => {
  const { connecting, received, send } = openAgent(1);
  const translator = new AgyTranslator({ bridged: [], toolGuard: () => undefined, onBan() {} });
  const host: any = { approve: async () => false, onEvent() {} };
  const session = new Session(await connecting, "s", { translator, async select() {}, onStuck() {} }, host);
  const outcomeOf = (id: string) => {
    const params = { sessionId: "s", toolCall: { toolCallId: id }, options: [{ optionId: "no", kind: "reject_once" }] };
    send({ id, method: "session/request_permission", params });
    return expect.poll(() => received.find((message) => message.id === id)?.result.outcome);
  };
  session.prompt([{ type: "text", text: "hi" }]);
  await outcomeOf("before").toEqual({ outcome: "selected", optionId: "no" });
  void session.cancel();
  await outcomeOf("after").toEqual({ outcome: "cancelled" });
});

test.for<[object, string[], unknown]>([
  [{ type: "boolean" }, ["No"], false],
  [{ type: "boolean" }, ["perhaps"], undefined],
  [{ type: "integer" }, ["3"], 3],
  [{ type: "integer" }, ["3.5"], undefined],
  [{ type: "number" }, ["3.5"], 3.5],
  [{ type: "string", enum: ["red", "teal"] }, ["teal"], "teal"],
  [{ type: "array", items: { enum: ["red", "teal"] } }, ["red", "teal"], ["red", "teal"]],
])("a form's field %j, answered %j, holds %j", async ([field, answers, value]) => {
  const form = { sessionId: "s", requestedSchema: { properties: { field } } };
  expect(await fillForm(form, { ask: async () => answers } as any)).toEqual(
    value === undefined ? { action: "decline" } : { action: "accept", content: { field: value } },
  );
});
