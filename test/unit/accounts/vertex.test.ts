import { expect, onTestFinished, test, vi } from "vitest";
import { classifyThrown } from "../../../src/backends/api/errors.ts";
import { Redactor } from "../../../src/core/redactor.ts";
import { home, listing, selecting } from "./support.ts";

const ON_VERTEX = selecting("vertex-ai");

test("a Vertex account takes nothing from another's exported variables, and Google's client prints nothing", async () => {
  const env = {
    GEMINI_API_KEY: "other-key",
    GOOGLE_API_KEY: "other-cloud-key",
    GOOGLE_CLOUD_PROJECT: "other-project",
    GOOGLE_VERTEX_BASE_URL: "https://relay.example",
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const printers = [vi.spyOn(console, "debug"), vi.spyOn(console, "warn")];
  onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
  const settings = listing({ name: "work", env: { GOOGLE_API_KEY: "work-key", GOOGLE_VERTEX_BASE_URL: "" } });
  const { send, sent } = home({ env, settings, files: { ".gemini/settings.json": ON_VERTEX }, cli: "absent" });
  await send();
  expect(sent).toMatchObject([{ key: "work-key", host: "aiplatform.googleapis.com" }]);
  expect(printers.flatMap(({ mock }) => mock.calls)).toEqual([]);
  expect(process.env).toMatchObject(env);
});

test("a direct call asks for the capacity that the CLI's billing settings choose", async () => {
  const billing = { vertexAi: { requestType: "shared", sharedRequestType: "flex" } };
  const files = { ".gemini/settings.json": { ...ON_VERTEX, billing } };
  const { send, sent } = home({ env: { GOOGLE_API_KEY: "cloud-key" }, files, cli: "absent" });
  await send();
  expect(Object.fromEntries(sent[0].headers)).toMatchObject({
    "x-vertex-ai-llm-request-type": "shared",
    "x-vertex-ai-llm-shared-request-type": "flex",
  });
});

test("missing Cloud credentials are a sign-in problem, and are not waited out", () => {
  const error = new Error("Could not load the default credentials. Browse to https://cloud.google.com/docs for more.");
  const failure = classifyThrown(error, new Redactor([]));
  expect(failure).toMatchObject({ kind: "auth", message: expect.stringContaining("application-default login") });
});
