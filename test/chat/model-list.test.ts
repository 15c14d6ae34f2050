import { expect, test } from "vitest";
import { RETIRED_MODELS } from "../../src/core/models.ts";
import { getBuiltinModels } from "../../src/hosts/pi/sdk.ts";
import { openPi } from "../support/fixtures.ts";

const idsIn = async (pi): Promise<string[]> =>
  (await pi.request("get_available_models")).models.flatMap(({ provider, id }) =>
    provider === "gemini-acp" ? id : [],
  );

test.each([
  ["api-key", "google"],
  ["vertex", "google-vertex"],
] as const)("on %s, the models are the current chat models of Pi's %s", async (signIn, provider) => {
  const { pi } = await openPi({ signIn });
  const current = getBuiltinModels(provider)
    .map(({ id }) => id)
    .filter((id) => /^gemini-(?!robotics|.*customtools)/.test(id) && !(id in RETIRED_MODELS));
  expect((await idsIn(pi)).sort()).toEqual([...current, "gemini-auto"].sort());
});

test.each([
  ["flash", "gemini-3.8-flash"],
  ["pro", "gemini-3.1-pro-preview"],
  ["lite", "gemini-3.5-flash-lite"],
  ["flash-latest", "gemini-flash-latest"],
])("--model gemini-acp/%s picks %s", async (name, id) => {
  const { pi } = await openPi({ model: `gemini-acp/${name}` });
  expect((await pi.request("get_state")).model.id).toBe(id);
});

test("a retired id that is named still resolves, and not to the model with the nearest name", async () => {
  const piSettings = { enabledModels: ["gemini-acp/gemini-2.5-flash:low"] };
  const { pi, api } = await openPi({ model: "gemini-acp/gemini-3.5-flash", piSettings });
  await pi.ask("hello");
  expect(api.chats[0].model).toBe("gemini-3.6-flash");
  expect((await idsIn(pi)).filter((id) => id in RETIRED_MODELS)).toEqual(["gemini-3.5-flash", "gemini-2.5-flash"]);
});
