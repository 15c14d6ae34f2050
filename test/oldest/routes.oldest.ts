// The routes that run Gemini CLI, on an old one.
import { describe, expect, test } from "vitest";
import { LITE_MODEL } from "../../src/core/models.ts";
import { searchContract } from "../routes/contract.ts";
import { MODEL, openRoutes, taskOf } from "../routes/rig.ts";

describe("the acp route", () => searchContract("acp"));

test.for([
  ["acp", LITE_MODEL],
  ["cli", MODEL],
])("on %s, a search on %s carries Google Search and names the model that was sent", async ([route, model]) => {
  const { api, run } = await openRoutes({ settings: { routes: [route] } });
  const { groundings, usage } = await run(taskOf("search", "tides", model));
  expect(api.requests.at(-1).body.tools).toEqual([{ googleSearch: {} }]);
  expect(groundings[0].sources).toHaveLength(1);
  expect(usage.at(-1).model).toBe(api.requests.at(-1).model);
});

test.for(["acp", "cli"])("%s answers a prompt", async (route) => {
  const { answer } = await openRoutes({ settings: { routes: [route] } });
  expect((await answer("Hello")).text).toBe("Scripted answer.");
});
