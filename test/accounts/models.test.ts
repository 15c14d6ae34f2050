// Walks every offered model, kind of account and route, and checks the model and the tools on the wire.
/** @module-tag slow */

import { describe, expect, test } from "vitest";
import { geminiAccounts } from "../../src/accounts/gemini-accounts.ts";
import { totalSpend } from "../../src/accounts/ledger.ts";
import { modelsOf } from "../../src/accounts/models.ts";
import { CLOUD_MODELS, KEY_MODELS } from "../../src/core/models.ts";
import { openRoutes, rejection, searchGives, searching, taskOf } from "../routes/rig.ts";
import { chatSettings } from "../support/chat.ts";
import { tokenFor } from "../support/code-assist.ts";
import { openPi, runtimeOn } from "../support/fixtures.ts";
import { dailyQuota, refuse } from "../support/gemini-api.ts";
import type { SandboxOptions } from "../support/sandbox.ts";

const [FLASH, PRO, LITE] = ["gemini-3.8-flash", "gemini-3.1-pro-preview", "gemini-3.5-flash-lite"];
const [OLD_FLASH, OLD_PRO, OLD_LITE] = ["gemini-3.5-flash", "gemini-2.5-pro", "gemini-3.1-flash-lite"];
const PREVIEW = "gemini-3-flash-preview";
const NO_SPARES = { PI_GEMINI_ACP_NO_PREWARM: "1" };
const READ_TOOLS = { direct: "read", pi: "mcp_pi_read", native: "read_file" };

interface Kind {
  options: SandboxOptions;
  routes: string[];
  modes: string[];
  /** What Gemini CLI offers the account, apart from `gemini-auto`. Flash-Lite is last, since a chat on it needs a new process. */
  offered: string[];
  /** What we offer, where that is not the CLI's list. */
  catalogue?: string[];
  /** Names that another model answers for. */
  replaced: Record<string, string>;
}

const KINDS: Record<string, Kind> = {
  "a key": {
    options: {},
    routes: ["api", "acp", "cli"],
    modes: ["direct", "pi", "native"],
    offered: [FLASH, PRO, PREVIEW, LITE],
    catalogue: KEY_MODELS,
    replaced: { [OLD_PRO]: FLASH },
  },
  Vertex: {
    options: { signIn: "vertex" },
    routes: ["api", "acp", "cli"],
    modes: ["direct", "pi", "native"],
    offered: [FLASH, PRO, OLD_PRO, LITE],
    catalogue: CLOUD_MODELS,
    replaced: {},
  },
  "a licence": {
    options: { signIn: "code-assist" },
    routes: ["acp", "cli"],
    modes: ["pi", "native"],
    offered: [FLASH, PRO, OLD_PRO, LITE],
    replaced: {},
  },
  "a licence with older models": {
    options: { signIn: "code-assist", account: "licensed-older-models" },
    routes: ["acp", "cli"],
    modes: ["pi", "native"],
    offered: [OLD_FLASH, OLD_PRO, OLD_LITE],
    replaced: { [FLASH]: OLD_FLASH, [PRO]: OLD_PRO, [LITE]: OLD_LITE },
  },
};

/** Code Assist has a name of its own for 3.5 Flash. */
const onWire = (model: string): string => (model === OLD_FLASH ? "gemini-3-flash" : model);

/** Each name to ask for, and the model that must answer. Those of one model are adjacent, so that they share a process. */
const walk = ({ offered, replaced }: Kind): [asked: string, answers: string][] =>
  offered.flatMap((model) =>
    [...Object.keys(replaced).filter((name) => replaced[name] === model), model].map((name): [string, string] => [
      name,
      model,
    ]),
  );

describe.each(Object.entries(KINDS))("on %s", (_, kind) => {
  test.for(kind.routes)("every model searches with Google Search on %s, and is named", async (route) => {
    const { api, run } = await openRoutes({ ...kind.options, env: NO_SPARES, settings: { routes: [route] } });
    // Each one-shot run is a process, so a model is asked for by one name only.
    const names = walk(kind).filter(([, model], at, all) => route !== "cli" || all[at - 1]?.[1] !== model);
    for (const [asked, model] of names) {
      api.requests.length = 0;
      const { usage, groundings } = await run(taskOf("search", "tides", asked));
      const expected = [...(route === "api" ? [] : [["chat", onWire(model)]]), ["search", onWire(model)]];
      expect(
        api.requests.map(({ kind, model }) => [kind, model]),
        asked,
      ).toEqual(expected);
      expect(api.requests.at(-1).body.tools).toEqual([{ googleSearch: {} }]);
      for (const { body } of api.chats) expect(JSON.stringify(body.tools)).not.toContain("googleSearch");
      expect([...new Set(usage.map(({ model }) => model))], asked).toEqual([model]);
      expect(groundings[0].sources).toHaveLength(1);
    }
  });

  test.for(kind.modes)("every model chats in %s mode, and the picker lists the account's own", async (tools) => {
    // An id that is not offered can be chosen once it has been named.
    const piSettings = { enabledModels: walk(kind).map(([asked]) => `gemini-acp/${asked}`) };
    const { pi, api, box } = await openPi({ ...kind.options, piSettings, settings: chatSettings({ tools }) });
    for (const [asked, model] of walk(kind)) {
      await pi.request("set_model", { provider: "gemini-acp", modelId: asked });
      const reply = await pi.ask("Hello");
      expect(reply.text, asked).toBe("Scripted answer.");
      expect(api.chats.at(-1).model.replace("-customtools", ""), asked).toBe(onWire(model));
      expect(api.chats.at(-1).tools).toContain(READ_TOOLS[tools]);
    }
    const runtime = runtimeOn(box);
    const listed = [...(kind.catalogue ?? kind.offered), "gemini-auto"];
    expect(modelsOf(runtime, geminiAccounts(runtime)[0]).sort()).toEqual(listed.toSorted());
    const spent = totalSpend(runtime.store, {});
    expect(spent.map(({ model }) => model).sort()).toEqual(kind.offered.toSorted());
  });
});

describe.each(["acp", "cli"])("on %s", (route) => {
  const settings = { routes: [route] };

  test("a model that the CLI upgrades still searches, and the newer one is named", async () => {
    const { api, run } = await openRoutes({ settings });
    const { usage } = await run(taskOf("search", "tides", OLD_LITE));
    expect(api.requests.at(-1)).toMatchObject({ kind: "search", model: LITE });
    expect(usage.map(({ model }) => model)).toEqual([LITE]);
  });

  test("Flash-Lite out of quota never moves to a dearer model", async () => {
    const script = (request) => (request.model === LITE ? dailyQuota() : searching(request));
    const { api, run } = await openRoutes({ settings, script });
    expect((await rejection(run(taskOf("answer", "hello", LITE)))).reasons[0].failure.kind).toBe("quota");
    expect([...new Set(api.requests.map(({ model }) => model))]).toEqual([LITE]);
  });

  test("a search that gets 404 on Code Assist is sent once", async () => {
    const script = searchGives(() => ({ ...refuse(404, "Requested entity was not found."), delayMs: 50 }));
    const { api, search } = await openRoutes({ settings, script, signIn: "code-assist" });
    expect((await rejection(search("tides"))).message).toContain(`no model ${FLASH}`);
    expect(api.requests.filter(({ kind }) => kind === "search")).toHaveLength(1);
  });
});

test("a chat on a model that the account lacks names it, and the account's own", async () => {
  const rules = { models: { [tokenFor("licensed-older-models")]: [] } };
  const options = { signIn: "code-assist", account: "licensed-older-models", rules } as const;
  const { pi, api } = await openPi(options);
  const { errorMessage } = await pi.ask("Hello");
  expect(errorMessage).toContain(`no model ${OLD_FLASH} for this account. Gemini CLI lists ${OLD_PRO}, ${OLD_LITE}.`);
  expect(api.chats).toHaveLength(1);
});
