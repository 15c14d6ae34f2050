// Chat on an old Gemini CLI. It must work, and lose only what the doctor says that it loses.
import { expect, test } from "vitest";
import { NATIVE, obey, order } from "../support/chat.ts";
import { openOnCli } from "../support/fixtures.ts";
import { dailyQuota } from "../support/gemini-api.ts";

const { GEMINI_CLI_VERSION } = process.env;
const files = { "note.txt": "High tide at noon." };

test("pi mode runs Pi's tools in one session, and the doctor names exactly what is lost", async () => {
  const { pi, api, box } = await openOnCli({ script: obey, files, args: ["--thinking", "low"] });
  const reply = await pi.ask(order("mcp_pi_read", { path: "note.txt" }));
  expect(reply.text).toContain("High tide at noon.");
  const [first, second] = api.chats;
  expect(first.tools.filter((name) => !name.startsWith("mcp_pi_"))).toEqual([]);

  expect((await pi.ask("Thanks")).text).toBe("Scripted answer.");
  expect(api.chats.at(-1).history).toContain("High tide at noon.");
  expect(box.clis()).toHaveLength(1);

  const report = await pi.command("/gemini-config status");
  expect(report).toContain("Gemini CLI: ready");
  expect(report).toContain(`version ${GEMINI_CLI_VERSION}`);
  expect({
    model: report.includes("sends Gemini 3.5 Flash in place of 3.8 Flash"),
    thinking: report.includes("loses the thinking level"),
    tokens: report.includes("reports no tokens"),
  }).toEqual({
    model: first.model !== "gemini-3.8-flash",
    thinking: second.body.generationConfig.thinkingConfig.thinkingLevel !== "LOW",
    tokens: reply.usage.totalTokens === 0,
  });

  api.script = dailyQuota;
  expect((await pi.ask("More")).errorMessage).toContain("daily quota");
});

test("native mode runs the CLI's tools on a licence", async () => {
  const { pi } = await openOnCli({ signIn: "code-assist", settings: NATIVE, script: obey, files });
  expect((await pi.ask(order("read_file", { file_path: "note.txt" }))).text).toContain("High tide at noon.");
});
