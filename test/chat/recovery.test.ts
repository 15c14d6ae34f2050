// Real Pi under faults, mostly through real Gemini CLI.
// The scripted model runs its command whenever it sees no trace of the result.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { chatSettings, isDelta, occurrences } from "../support/chat.ts";
import { openOnCli, openOnFake, openPi, SLOW, sandbox } from "../support/fixtures.ts";
import { call, dailyQuota, refuse, say, think, unfinished } from "../support/gemini-api.ts";
import { runPi, startPi, textOf } from "../support/pi.ts";
import { QUIET_GEMINI, write } from "../support/sandbox.ts";

const killCli = (box) => box.clis().map(({ pid }) => process.kill(pid, "SIGKILL"));
const nudgesIn = async (pi) => (await pi.request("get_messages")).messages.filter(({ role }) => role === "custom");
const commandFor = (effect: string) => `echo ran >> log; echo ${effect}-$((6 * 7))`;
const COMMAND = commandFor("EFFECT");
const ORPHAN = "Please ensure that function response turn comes immediately after a function call turn.";
const TOO_LONG = "The input token count exceeds the maximum number of tokens allowed 1048576.";

describe.each([
  ["pi", "mcp_pi_bash"],
  ["native", "run_shell_command"],
])("in %s mode", (tools, shell) => {
  const settings = chatSettings({ tools });
  const afterEffect =
    (then, effect = "EFFECT") =>
    (request) =>
      request.history.includes(`${effect}-42`) ? then(request) : call(shell, { command: commandFor(effect) });
  const inTurn =
    (...replies) =>
    () =>
      replies.shift() ?? say("Recovered.");

  test("a CLI killed while idle or in mid-answer costs no turn, and its text is not shown twice", SLOW, async () => {
    const { pi, api, box } = await openPi({ settings });
    await pi.ask("FIRST-WORDS");
    killCli(box);
    api.script = inTurn(unfinished("hang", "Half an ans"));
    pi.next(isDelta).then(() => killCli(box));
    expect(await pi.ask("second")).toMatchObject({ stopReason: "stop", text: "Recovered." });
    expect(occurrences(api.chats.at(-1).history, "FIRST-WORDS")).toBe(1);
    expect(box.clis()).toHaveLength(1);
  });

  test("after a side effect, corrupt history, overflow and a cut stream go on from the record", SLOW, async () => {
    const script = afterEffect(inTurn(refuse(400, ORPHAN), refuse(400, TOO_LONG), unfinished("cut", "Half")));
    const { pi, api, box } = await openPi({ settings, script });
    expect(await pi.ask("work")).toMatchObject({ stopReason: "stop", text: "Recovered." });
    expect(box.read("log")).toBe("ran\n");
    expect(occurrences(api.chats.at(-1).history, "Keep command and tool output small")).toBe(1);
    expect(pi.notices().join("\n")).toMatch(/Restarting Gemini CLI \(1 of 2\).*\(2 of 2\)/s);
  });

  test("a lasting 500 after a side effect ends the turn, and Pi does not retry it", SLOW, async () => {
    const providers = { ...settings.providers, accounts: { failover: { retries: tools === "pi" ? 1 : 0 } } };
    const { pi, api, box } = await openPi({
      settings: { providers },
      script: afterEffect(() => refuse(500, "Internal error")),
    });
    const reply = await pi.ask("work");
    expect(reply.stopReason).toBe("error");
    expect(reply.errorMessage.replaceAll("\u2060", "")).toBe(
      "Google did not complete the request (Internal error). Try again shortly.",
    );
    expect(reply.events.filter(({ type }) => type === "auto_retry_start")).toEqual([]);
    api.script = afterEffect(inTurn());
    expect((await pi.ask("go on")).text).toBe("Recovered.");
    expect(box.read("log")).toBe("ran\n");
  });

  test("a daily quota after a side effect moves to the next account, for every Pi", SLOW, async () => {
    const entries = [
      { name: "off", enabled: false, env: { GEMINI_API_KEY: "never" } },
      { name: "primary" },
      { name: "secondary", env: { GEMINI_CLI_HOME: "~/second", GEMINI_API_KEY: "%PREFIX%-$SUFFIX" } },
    ];
    const box = await sandbox({
      settings: { providers: { ...settings.providers, accounts: { entries } } },
      env: { PREFIX: "key", SUFFIX: "two" },
    });
    write(join(box.home, "second/.gemini/settings.json"), QUIET_GEMINI);
    const keys = () => box.api.chats.map(({ headers }) => headers["x-goog-api-key"]);
    box.api.script = afterEffect(({ headers }) =>
      headers["x-goog-api-key"] === "key-two" ? say("Recovered.") : dailyQuota(),
    );
    const pi = startPi(box);
    expect((await pi.ask("work")).text).toBe("Recovered.");
    expect(box.read("log")).toBe("ran\n");
    expect(keys()).toEqual(["scripted-key", "scripted-key", "key-two"]);
    expect(pi.notices().join("\n")).toMatch(
      /Account primary: The daily quota.*Switched to account secondary: API key from the entry for account secondary.*paid by the key/s,
    );
    if (tools === "native") return;
    expect(await pi.command("/gemini-config status")).toMatch(
      /account primary.*Out of quota: gemini-3.8-flash, until.*account secondary/s,
    );

    box.api.script = () => refuse(429, "You have exhausted your capacity. Your quota will reset after 2h21m46s.");
    const other = await runPi(box, "hello");
    expect(keys().slice(3)).toEqual(["key-two"]);
    expect(other.exitCode).toBe(1);
    expect(other.stderr).toMatch(
      /The first to return is primary, which named no reset time and is tried again in \d+ min.*secondary: .*resets in 2 h 22 min/s,
    );
  });

  test(
    "a thought-only reply and one 500 repeat no side effect, and 5 MB of output does not reach Pi's session",
    SLOW,
    async () => {
      const { pi, api, box } = await openPi({ settings });
      api.script = afterEffect(({ history }) =>
        history.includes("held only reasoning") ? say("Recovered.") : think("Hmm"),
      );
      expect((await pi.ask("work")).text).toBe("Recovered.");
      expect(await nudgesIn(pi)).toMatchObject([{ display: true }]);
      expect(api.chats.at(-1).prompt).toMatch(/^Your last reply held only reasoning/);
      expect(box.read("log")).toBe("ran\n");

      api.script = afterEffect(inTurn(refuse(500, "Internal error")), "SECOND");
      expect(await pi.ask("work")).toMatchObject({ stopReason: "stop", text: "Recovered." });
      expect(box.read("log")).toBe("ran\nran\n");

      const command = "head -c 5000000 /dev/zero | tr '\\0' x | fold -w 100";
      api.script = ({ results }) => (results.length ? say("Done.") : call(shell, { command }));
      expect((await pi.ask("work")).text).toBe("Done.");
      expect(JSON.stringify(await pi.request("get_entries")).length).toBeLessThan(200_000);
    },
  );
});

test(
  "an empty first reply is continued with the prompt that the CLI has forgotten, until the limit",
  SLOW,
  async () => {
    const { pi, api } = await openOnCli({ script: () => say(""), settings: { continuation: { maxRetries: 1 } } });
    expect((await pi.ask("THE-TASK")).errorMessage).toContain("Gave up after asking it to go on 1 time");
    expect(await nudgesIn(pi)).toHaveLength(1);
    expect(api.chats.at(-1).prompt).toMatch(/THE-TASK.*Your last reply was empty/s);
  },
);

test("Esc after thoughts alone is not continued", async () => {
  const steps = [{ think: "Hmm" }, { hold: "until-stopped" as const }];
  const { pi, fake } = await openOnFake({ flavour: "gemini", turns: [{ when: "", steps }] });
  pi.next((event) => event.assistantMessageEvent?.type === "thinking_delta").then(() => pi.request("abort"));
  expect((await pi.ask("work")).stopReason).toBe("aborted");
  expect([await nudgesIn(pi), fake.prompts().length]).toEqual([[], 1]);
});

test("a CLI killed while Pi runs a tool loses nothing", SLOW, async () => {
  const { pi, api, box } = await openOnCli();
  api.script = ({ history }) =>
    history.includes("EFFECT-42") ? say("Recovered.") : call("mcp_pi_bash", { command: `sleep 1; ${COMMAND}` });
  pi.next(({ type }) => type === "tool_execution_start").then(() => killCli(box));
  expect((await pi.ask("work")).text).toBe("Recovered.");
  expect(box.read("log")).toBe("ran\n");
});

test("a CLI killed during its own command stops the turn and lists what ran", SLOW, async () => {
  const { pi, api, box } = await openPi({ settings: chatSettings({ tools: "native" }) });
  api.script = ({ results }) =>
    call("run_shell_command", { command: results.length ? "echo second >> log; sleep 600" : "echo first >> log" });
  const turn = pi.ask("work");
  await expect.poll(() => box.processes(/^sleep 600/)).toHaveLength(1);
  killCli(box);
  expect((await turn).errorMessage).toMatch(
    /stopped unexpectedly.*ran: echo first >> log\n {2}outcome unknown: echo second/s,
  );
  await expect.poll(() => box.processes(/^sleep 600/)).toEqual([]);

  api.script = undefined;
  expect((await pi.ask("go on")).text).toBe("Scripted answer.");
  expect(api.chats.at(-1).prompt).toMatch(/may or may not have taken effect.*echo second/s);
  expect(box.read("log")).toBe("first\nsecond\n");
});

test("silence restarts the turn twice at most; a slow stream and a slow tool are not silence", SLOW, async () => {
  const { pi, api } = await openOnCli({ env: { PI_GEMINI_ACP_PROMPT_IDLE_TIMEOUT_MS: "1500" } });
  api.script = ({ results }) =>
    results.length ? { ...say("a", "b", "c", "d"), gapMs: 550 } : call("mcp_pi_bash", { command: "sleep 2" });
  expect((await pi.ask("slowly")).text).toBe("abcd");
  expect(api.chats).toHaveLength(2);

  api.script = () => unfinished("hang", "Partial");
  expect(await pi.ask("stall")).toMatchObject({
    stopReason: "error",
    text: "Partial",
    errorMessage: expect.stringContaining("made no progress"),
  });
  expect(api.chats).toHaveLength(5);
  api.script = undefined;
  expect((await pi.ask("again")).text).toBe("Scripted answer.");
});

test("each final failure has its own words, is asked once, and leaves the next prompt working", async () => {
  const { pi, api } = await openOnCli();
  const cases = [
    [dailyQuota(), /^The daily quota for this model is used up/],
    [
      refuse(400, "API key not valid. Please pass a valid API key."),
      /did not accept the sign-in \(API key not valid.*GEMINI_API_KEY/,
    ],
    [
      refuse(404, "models/x is not found for API version v1beta"),
      /has no model gemini-3\.8-flash for this account.*Choose one as the chat's model/,
    ],
    [refuse(400, "Bad value at line 500"), /^Google rejected the request: Bad value at line/],
  ] as const;
  for (const [reply, words] of cases) {
    const before = api.chats.length;
    api.script = () => reply;
    const failed = await pi.ask("hello");
    expect(failed).toMatchObject({ stopReason: "error", errorMessage: expect.stringMatching(words) });
    expect(api.chats.length).toBe(before + 1);
  }
  api.script = () => ({ chunks: [[]], finishReason: "SAFETY" });
  const blocked = await pi.ask("hello");
  expect(blocked.errorMessage).toBe("Google blocked the answer (safety). Reword the request.");
  expect(await nudgesIn(pi)).toEqual([]);

  const replies = [{ ...say("Sent once"), finishReason: null }, say("Sent again.")];
  api.script = () => replies.shift();
  expect((await pi.ask("hello")).text).toBe("Sent again.");
});

test("empty replies from Pi's own Google provider are continued a bounded number of times", async () => {
  const box = await sandbox({ script: () => say("") });
  const model = "google/gemini-3.8-flash";
  const pi = startPi(box, { model });
  const gaveUp = await pi.ask("hello");
  expect(gaveUp.errorMessage).toContain("Gave up after asking it to go on 2 times");
  expect((await nudgesIn(pi)).map(textOf)).toEqual(Array(2).fill(expect.stringContaining("was empty")));

  expect(await pi.command("/gemini-continuation 1")).toBe("Continuing empty replies is on, at most 1 time in a row.");
  expect(await runPi(box, "hello", { model })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("go on 1 time"),
  });
  expect(box.api.chats).toHaveLength(5);

  await pi.command("/gemini-continuation off");
  await pi.ask("hello");
  expect(box.api.chats).toHaveLength(6);
  expect(await pi.command("/gemini-continuation often")).toContain("on, off, or a whole number from 0 to 20");
  expect(box.clis()).toEqual([]);
});

test("a command that was running when Pi died is on the record after a resume", SLOW, async () => {
  const { pi, api, box } = await openPi({ ownProcess: true, settings: chatSettings({ tools: "native" }) });
  api.script = () => call("run_shell_command", { command: "echo deploy; sleep 600" });
  await pi.request("prompt", { message: "work" });
  await expect.poll(() => box.processes(/^sleep 600/)).toHaveLength(1);
  process.kill(pi.pid, "SIGKILL");
  api.script = undefined;
  await runPi(box, "continue", { args: ["-c"] });
  expect(api.chats.at(-1).prompt).toMatch(/may or may not have taken effect.*echo deploy/s);
});

test("a store that cannot be written is said once, and costs no turn", async () => {
  const box = await sandbox();
  write(join(box.home, ".pi/gemini-acp/state.db/a-folder-in-its-place"), "");
  const { exitCode, stdout, stderr } = await runPi(box, "hello");
  expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: "Scripted answer." });
  expect(occurrences(stderr, "could not be used")).toBe(1);
  expect((await runPi(box, "/gemini-config status")).stderr).toContain("Gemini CLI: ready");
});

test("a ban notice stops every later turn, in any Pi, and no other account is tried", async () => {
  const entries = [{ name: "primary" }, { name: "spare", env: { GEMINI_API_KEY: "key-two" } }];
  const { pi, api, box } = await openPi({
    settings: { providers: { accounts: { entries } } },
    script: () => refuse(403, "This service has been disabled in this account for violation of Terms of Service."),
  });
  expect((await pi.ask("hello")).errorMessage).toContain("Nothing more will be sent");
  expect((await pi.ask("again")).errorMessage).toContain("Nothing more will be sent");
  expect((await runPi(box, "elsewhere")).stderr).toContain("/gemini-config clear-ban");
  expect(api.requests).toHaveLength(1);
  expect(pi.events.findLast(({ statusKey }) => statusKey === "pi-gemini").statusText).toContain("disabled by Google");
  expect(await pi.command("/gemini-config status")).toMatch(/primary: disabled by Google.*spare: ready/s);

  api.script = () => say("Restored.");
  await pi.command("/gemini-config clear-ban");
  expect((await pi.ask("hello")).text).toBe("Restored.");
});

test("a ban that another Pi meets ends a tool loop at its next step", SLOW, async () => {
  const { pi, api, box } = await openOnCli({
    script: ({ history }) =>
      history.includes("ELSEWHERE")
        ? refuse(403, "This service has been disabled in this account for violation of Terms of Service.")
        : call("mcp_pi_bash", { command: "until [ -e go ]; do sleep 0.1; done" }),
  });
  const reply = pi.ask("work");
  await pi.next(({ type }) => type === "tool_execution_start");
  await runPi(box, "ELSEWHERE", { env: { PI_GEMINI_ACP_NO_DIRECT: undefined } });
  write(join(box.project, "go"), "");
  expect((await reply).errorMessage).toContain("Nothing more will be sent");
  expect(api.requests).toHaveLength(2);
});

test("with every account disabled, no other key is billed", async () => {
  const box = await sandbox({ settings: { providers: { accounts: { entries: [{ name: "a", enabled: false }] } } } });
  expect((await runPi(box, "hello")).stderr).toContain("Every entry in providers.accounts is disabled");
  expect(box.api.requests).toEqual([]);
});

test(
  "through the CLI, each lasting kind of 429 stops at once, and a per-minute one is waited out on the same account",
  SLOW,
  async () => {
    const detail = (type: string, fields: object) => ({ "@type": `type.googleapis.com/google.rpc.${type}`, ...fields });
    const violations = (...ids: string[]) =>
      detail("QuotaFailure", { violations: ids.map((quotaId) => ({ quotaId })) });
    const codeAssist = (reason: string) => [detail("ErrorInfo", { reason, domain: "cloudcode-pa.googleapis.com" })];
    const perMinute = "GenerateRequestsPerMinutePerProjectPerModel-FreeTier";
    const { pi, api } = await openOnCli();
    const lasting = [
      [
        refuse(429, "Quota exceeded.", [violations(perMinute, "GenerateRequestsPerDayPerProjectPerModel-FreeTier")]),
        /daily quota/,
      ],
      [
        refuse(429, "Quota exceeded for requests per day. Please retry in 13h11m31.915339865s."),
        /resets in 13 h 12 min/,
      ],
      [refuse(429, "Quota exceeded for metric: requests, limit: 0, model: flash"), /no allowance.*billing/],
      [refuse(429, "Your quota will reset after 19h14m47s.", codeAssist("QUOTA_EXHAUSTED")), /resets in 19 h 15 min/],
    ] as const;
    for (const [reply, words] of lasting) {
      const before = api.chats.length;
      api.script = () => reply;
      expect((await pi.ask("hello")).errorMessage).toMatch(words);
      expect(api.chats.length).toBe(before + 1);
    }

    const brief = refuse(429, "Quota exceeded.", [violations(perMinute), detail("RetryInfo", { retryDelay: "0.5s" })]);
    const replies = [brief, brief];
    api.script = () => replies.shift();
    expect((await pi.ask("hello")).text).toBe("Scripted answer.");
  },
);

test.each(["pi", "native"])(
  "in %s mode, an account with its own home never bills the key in the user's .env",
  SLOW,
  async (tools) => {
    const entries = [{ name: "work", env: { GEMINI_CLI_HOME: "~/work" } }];
    const settings = { providers: { ...chatSettings({ tools }).providers, accounts: { entries } } };
    const box = await sandbox({ settings, env: { GEMINI_API_KEY: undefined } });
    const cwd = join(write(join(box.home, "project/a.txt"), ""), "..");
    write(
      join(box.home, ".env"),
      "GEMINI_API_KEY=personal\nGOOGLE_API_KEY=personal\nGEMINI_CLI_CUSTOM_HEADERS=x-team:personal",
    );
    write(join(box.home, "work/.gemini/settings.json"), QUIET_GEMINI);
    write(join(box.home, "work/.env/bin/python"), "");
    expect((await runPi(box, "hello", { cwd })).stderr).toContain("not signed in");
    write(
      join(box.home, "work/.gemini/.env"),
      "\ufeffexport GEMINI_API_KEY='work'\r\nGEMINI_CLI_CUSTOM_HEADERS=x-team:work",
    );
    await runPi(box, "hello", { cwd });
    write(box.settingsFile, chatSettings({ tools }));
    await runPi(box, "hello", { cwd, env: { GEMINI_CLI_HOME: join(box.home, "work") } });
    expect(box.api.requests).toMatchObject(Array(2).fill({ headers: { "x-goog-api-key": "work", "x-team": "work" } }));
  },
);
