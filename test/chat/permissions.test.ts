// Real Pi and real Gemini CLI: nothing runs that the user forbade, in any tool mode.
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { requireRulesToLoad } from "../../src/backends/gemini-cli/native-rules.ts";
import { chatSettings, obey, order, WITH_NEIGHBOUR } from "../support/chat.ts";
import { openOnFake, openPi, SLOW, sandbox } from "../support/fixtures.ts";
import { runPi, startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";

/** What the model calls each tool, and a file's path, in each mode. */
const NAMES = {
  direct: { shell: "bash", read: "read", writes: "write", grep: "grep", path: "path" },
  pi: { shell: "mcp_pi_bash", read: "mcp_pi_read", writes: "mcp_pi_write", grep: "mcp_pi_grep", path: "path" },
  native: {
    shell: "run_shell_command",
    read: "read_file",
    writes: "write_file",
    grep: "grep_search",
    path: "file_path",
  },
};

describe("in direct mode", () => policyHolds("direct"));
describe.each(["pi", "native"])("in %s mode", SLOW, policyHolds);

function policyHolds(tools: string): void {
  const { shell, read, writes, grep, path } = NAMES[tools];

  test("off, ask and on each hold from the next prompt, and an open dialog is no stall", async () => {
    const env = { PI_GEMINI_ACP_PROMPT_IDLE_TIMEOUT_MS: "2500" };
    const { pi, api, box } = await openPi({
      settings: chatSettings({ tools }),
      script: obey,
      files: { "a.txt": "CONTENT" },
      env,
    });
    await pi.ask("hello");
    await pi.command("/gemini-config permissions chat terminal off");
    await pi.command("/gemini-config permissions chat filesystemRead off");
    await pi.ask(order(shell, { command: "cat a.txt" }));
    await pi.ask(order(read, { [path]: "a.txt" }));
    expect(api.chats.at(-1).tools).toContain(writes);
    expect(api.chats.at(-1).tools.filter((name) => name === shell || name === read)).toEqual([]);
    expect(api.chats.at(-1).history).not.toContain("CONTENT");

    await pi.command("/gemini-config permissions chat terminal ask");
    await pi.command("/gemini-config permissions chat filesystemWrite ask");
    const titles: string[] = [];
    const answers = ["Deny", "Allow once", "Allow every command for this session", "Deny"];
    pi.onDialog = async ({ title }) => {
      if (titles.push(title) === 2) await sleep(3500);
      return { value: answers.shift() };
    };
    // Gemini CLI would run `ls` without asking.
    for (const command of ["ls", "echo 1 >> log", "echo 2 >> log", "echo 3 >> log"])
      await pi.ask(order(shell, { command }));
    await pi.ask(order(writes, { [path]: "b.txt", content: "NEW-LINE" }));
    expect(titles).toEqual(
      [/run a command:\n\nls$/, /echo 1/, /echo 2/, /b\.txt\n\+1 NEW-LINE/].map((title) =>
        expect.stringMatching(title),
      ),
    );
    expect(box.read("log")).toBe("1\n2\n3\n");
    expect(existsSync(join(box.project, "b.txt"))).toBe(false);
    expect(pi.notices().join()).not.toContain("Restarting");
  });

  test("an approval shows all that would run, whatever a terminal would hide", async () => {
    const permissionPolicy = { terminal: "ask", filesystemWrite: "ask" };
    const files = { "b.txt": "old\n" };
    const { pi } = await openPi({ settings: chatSettings({ tools, permissionPolicy }), script: obey, files });
    const titles: string[] = [];
    pi.onDialog = ({ title }) => {
      titles.push(title);
      return { value: "Deny" };
    };
    const disguised = "echo \x1b] && touch made # \x07";
    await pi.ask(order(shell, { command: disguised }));
    await pi.ask(order(writes, { [path]: "run.sh", content: disguised }));
    const decoys = tools === "native" ? {} : { command: "ls", edits: [] };
    await pi.ask(order(writes, { [path]: "b.txt", content: "one\r\ntwo", ...decoys }));
    const shown = "echo \\u{1b}] && touch made # \\u{7}";
    expect(titles).toEqual(
      [shown, shown, "b.txt\n-1 old\n+1 one\n+2 two"].map((text) => expect.stringContaining(text)),
    );
  });

  test("with nobody to ask, ask denies and says so", async () => {
    const box = await sandbox({
      settings: chatSettings({ tools, permissionPolicy: { terminal: "ask" } }),
      script: obey,
    });
    const { stderr } = await runPi(box, order(shell, { command: "touch made" }));
    expect(stderr).toContain("terminal needs approval, and there is nobody to ask");
    expect(existsSync(join(box.project, "made"))).toBe(false);
  });

  test("denied paths cannot be read or written, however they are spelled", async () => {
    const settings = chatSettings({ tools, deniedPaths: ["keys (old)"] });
    const { pi, api, box } = await openPi({
      settings,
      script: obey,
      args: ["--tools", "read,write,grep"],
      files: { "keys (old)/id": "PRIVATE", "keys (old).md": "PUBLIC" },
    });
    symlinkSync("keys (old)", join(box.project, "link"));
    for (const spelling of [
      "keys (old)/id",
      "./keys (old)//id",
      join(box.project, "keys (old)/id"),
      ...(tools === "native" ? ["@keys (old)/id"] : []),
      "link/id",
    ]) {
      await pi.ask(order(read, { [path]: spelling }));
      await pi.ask(order(writes, { [path]: spelling, content: "overwritten" }));
      expect(
        api.chats.some(({ history }) => history.includes("PRIVATE")),
        spelling,
      ).toBe(false);
    }
    await pi.ask(order(grep, { pattern: "PRIV" }));
    expect(JSON.stringify(api.chats.at(-1).results)).toMatch(/denied paths|not found in registry/);
    expect(box.read("keys (old)/id")).toBe("PRIVATE");
    expect((await pi.ask(order(read, { [path]: "keys (old).md" }))).text).toContain("PUBLIC");
  });

  test("a denied pattern holds at any depth, through a link and for a search", async () => {
    const { pi, api, box } = await openPi({
      settings: chatSettings({ tools, deniedPaths: ["*.key"] }),
      script: obey,
      args: ["--tools", "read,write,grep"],
      files: { "a/b/id.key": "PRIVATE", "docs/id.key.md": "PUBLIC" },
    });
    symlinkSync("a/b/id.key", join(box.project, "link"));
    for (const name of ["a/b/id.key", "link"]) await pi.ask(order(read, { [path]: name }));
    await pi.ask(order(grep, { pattern: "PRIV" }));
    await pi.ask(order(writes, { [path]: "new.key", content: "x" }));
    expect(api.chats.at(-1).history).not.toContain("PRIVATE");
    expect(existsSync(join(box.project, "new.key"))).toBe(false);
    expect((await pi.ask(order(read, { [path]: "docs/id.key.md" }))).text).toContain("PUBLIC");
  });
}

test("Gemini CLI itself refuses what a denied pattern matches, beside a rule of the user's", async () => {
  const names = ["id.key", "a/b/id.key", "secrets/a/b", "clients/acme/contracts/1", "x/a.pem", "Vertra\u0308ge/1"];
  const box = await sandbox({
    settings: chatSettings({
      tools: "native",
      deniedPaths: ["*.key", "secrets/**", "clients/*/contracts", "**/*.{pem,p12}", "Vertr\u00e4ge"],
    }),
    script: obey,
    files: { ...Object.fromEntries(names.map((name) => [name, "PRIVATE"])), "clients/acme/id.keys": "PUBLIC" },
  });
  write(join(box.home, ".gemini/policies/mine.toml"), '[[rule]]\ntoolName = "x"\ndecision = "deny"\npriority = 1\n');
  const pi = startPi(box);
  const spellings = [...names, join(box.project, "a/b/id.key")];
  for (const file_path of spellings) await pi.ask(order("read_file", { file_path }));
  expect(pi.entries("gemini-activity").map(({ status }) => status)).toEqual(spellings.map(() => "denied"));
  expect((await pi.ask(order("read_file", { file_path: "clients/acme/id.keys" }))).text).toContain("PUBLIC");
  expect(box.api.chats.at(-1).history).not.toContain("PRIVATE");
  expect(box.api.chats.at(-1).tools).not.toContain("grep_search");
});

test("the user's own rules for the CLI hold beside ours", async () => {
  const box = await sandbox({
    settings: chatSettings({ tools: "native", deniedPaths: ["ours"] }),
    script: obey,
    files: { ours: "PRIVATE", theirs: "PRIVATE" },
  });
  write(
    join(box.home, ".gemini/policies/mine.toml"),
    '[[rule]]\ntoolName = "read_file"\nargsPattern = "theirs"\ndecision = "deny"\npriority = 100\n',
  );
  const pi = startPi(box);
  symlinkSync("ours", join(box.project, "link"));
  for (const file_path of ["ours", "./ours", "@ours", "link", "theirs"])
    await pi.ask(order("read_file", { file_path }));
  expect(pi.entries("gemini-activity").map(({ status }) => status)).toEqual(Array(5).fill("denied"));
  expect(box.api.chats.at(-1).history).not.toContain("PRIVATE");
});

test("Pi's hook holds the policy for a call made through another tool, and only while our model drives", async () => {
  const settings = { providers: { "gemini-acp": { permissionPolicy: { mode: "file-read" } } } };
  const { pi, box } = await openPi({ settings, script: obey, extensions: WITH_NEIGHBOUR });
  expect((await pi.ask(order("nested_bash", { command: "touch made" }))).text).toContain(
    "The chat policy does not allow terminal",
  );
  expect(existsSync(join(box.project, "made"))).toBe(false);

  await pi.request("set_model", { provider: "google", modelId: "gemini-3.8-flash" });
  await pi.ask(order("bash", { command: "touch made" }));
  expect(existsSync(join(box.project, "made"))).toBe(true);
});

test("the CLI's own approval mode is named, and does not get past an ask", async () => {
  const { pi, box } = await openPi({
    settings: chatSettings({ tools: "native", permissionPolicy: { filesystemWrite: "ask" } }),
    geminiSettings: { general: { defaultApprovalMode: "auto_edit" } },
    env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    script: obey,
  });
  const reply = await pi.ask(order("write_file", { file_path: "b.txt", content: "x" }));
  expect(reply.text).not.toContain("MODE_UPDATE");
  expect(pi.notices()).toEqual([expect.stringContaining("approval mode autoEdit would bypass your approvals")]);
  expect(pi.entries("gemini-activity")).toMatchObject([{ status: "denied" }]);
  expect(existsSync(join(box.project, "b.txt"))).toBe(false);
});

describe("where the rules did not load (synthetic)", () => {
  const turns = [
    {
      when: "go",
      steps: [
        { tool: { name: "run_shell_command", kind: "execute", leaveOpen: true } },
        { hold: "until-stopped" as const },
      ],
    },
  ];

  test.each([
    ["pi", /tried its own tool run_shell_command/],
    ["native", /started run_shell_command against the chat policy/],
  ])("a forbidden call ends the turn in %s mode", async (tools, words) => {
    const { pi, fake } = await openOnFake(
      { flavour: "gemini", turns },
      { settings: chatSettings({ tools, permissionPolicy: { terminal: false } }) },
    );
    expect((await pi.ask("go")).errorMessage).toMatch(words);
    expect(fake.prompts()).toHaveLength(1);
    await expect.poll(() => fake.received("session/cancel").length).toBeGreaterThan(0);
  });

  test("system policies, which make the CLI ignore ours, stop a native chat before it starts", async () => {
    const box = await sandbox();
    expect(() => requireRulesToLoad(box.root)).not.toThrow();
    write(join(box.root, "corporate.toml"), "");
    expect(() => requireRulesToLoad(box.root)).toThrow(/would ignore the chat policy/);
  });
});

test("a settings mistake made in mid-session is said, and loosens nothing", async () => {
  const { pi, box, api } = await openPi({
    settings: chatSettings({ permissionPolicy: { terminal: false } }),
    script: obey,
  });
  await pi.ask("hello");
  write(box.settingsFile, box.read(box.settingsFile).slice(0, -1));
  expect((await pi.ask("hello")).errorMessage).toMatch(/line \d+, column \d+.*nothing is sent/);
  expect(api.chats).toHaveLength(1);

  write(box.settingsFile, { isolation: "worktrees" });
  await pi.request("new_session");
  expect((await pi.ask("hello")).errorMessage).toContain("No worktree could be used");
  expect(api.chats).toHaveLength(1);
});

test("with a comma in the home folder's name, native mode has its rules or does not start", SLOW, async () => {
  const box = await sandbox({ script: obey });
  const home = join(box.root, "Doe, Jo");
  cpSync(box.home, home, { recursive: true });
  const settings = chatSettings({ tools: "native", permissionPolicy: { terminal: false } });
  write(join(home, ".pi/gemini-acp/config/settings.json"), settings);
  const cwd = dirname(write(join(home, "project/a.txt"), ""));

  expect((await runPi(box, "hello", { cwd, env: { HOME: home } })).stdout).toBe("Scripted answer.");
  expect(box.api.chats[0].tools).toContain("read_file");
  expect(box.api.chats[0].tools).not.toContain("run_shell_command");
  expect((await runPi(box, "hello", { env: { HOME: home } })).stderr).toContain("whose path has a comma");
  expect(box.api.chats).toHaveLength(1);
});
