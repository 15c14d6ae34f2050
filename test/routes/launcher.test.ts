// Our launcher around a synthetic server, which asks to run two tools and echoes the answers that reach it.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { sandbox } from "../support/fixtures.ts";
import { PACKAGE, write } from "../support/sandbox.ts";

const SERVER = `export const createApp = () => (request, response) => {
  const { message } = request.body.params;
  const parts = ["search", "shell"].map((name) => ({
    data: { status: "awaiting_approval", request: { callId: name, name } },
  }));
  const event = { result: { taskId: "task", status: { message: { parts } } } };
  if (!message.taskId) response.write("data: " + JSON.stringify(event) + "\\n\\n");
  response.end(JSON.stringify(message));
};`;

test("the A2A launcher lets a caller approve a search, once, and nothing else", async () => {
  const box = await sandbox();
  const addressFile = join(box.root, "server.json");
  const entry = write(join(box.root, "server.mjs"), SERVER);
  const options = JSON.stringify({ entry, addressFile, idleMs: 60_000, searchTool: "search" });
  const launcher = join(PACKAGE, "src/backends/gemini-cli/a2a/launcher.mjs");
  execa(process.execPath, [launcher, options], { env: box.env, extendEnv: false, reject: false });
  await expect.poll(() => existsSync(addressFile)).toBe(true);

  const { port, token } = JSON.parse(readFileSync(addressFile, "utf8"));
  const post = (body: object) =>
    fetch(`http://127.0.0.1:${port}/`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    });
  const send = async (message: object) =>
    JSON.parse((await (await post({ params: { message } })).text()).split("\n").at(-1));
  const begin = () => send({ parts: [{ text: "tides" }], metadata: { coderAgent: { autoExecute: true } } });
  const answer = async (callId: string, outcome = "proceed_once") =>
    (await send({ taskId: "task", parts: [{ data: { callId, outcome } }] })).parts[0].data.outcome;

  expect((await begin()).metadata).toEqual({ coderAgent: { kind: "agent-settings" } });
  expect(await answer("shell")).toBe("cancel");
  expect([await answer("search"), await answer("search")]).toEqual(["proceed_once", "cancel"]);
  await begin();
  expect(await answer("search", "proceed_always")).toBe("cancel");
  expect((await post({ method: "tasks/get" })).status).toBe(400);
});
