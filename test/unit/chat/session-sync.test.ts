import { describe, expect, test } from "vitest";
import { shellCommandFor, withFix } from "../../../src/core/fix.ts";
import { elapse, MemoryChat, type MemoryChatOptions, RESUMABLE } from "../../support/memory-agent.ts";

describe("continue or rebuild", () => {
  test("a session that is up to date gets only the new prompt", async () => {
    const chat = new MemoryChat();
    await chat.exchange("One", "First.");
    await chat.exchange("Two", "Second.");
    expect(chat.plans).toEqual(["no-session", "continue"]);
    expect(chat.agent.sessions).toMatchObject([{ prompts: ["One", "Two"], options: { instructions: "Be brief." } }]);
  });

  test("a session is told what another model said meanwhile, and nothing that it has seen", async () => {
    const chat = new MemoryChat();
    await chat.exchange("SEEN", "First.");
    chat.addUserMessage("ASIDE");
    chat.messages.push({ role: "assistant", at: 9, text: "OTHER-MODEL", calls: [] });
    await chat.send("Two");
    expect(chat.session.prompts[1]).toMatch(/ASIDE.*OTHER-MODEL.*Two/s);
    expect(chat.session.prompts[1]).not.toContain("SEEN");
  });

  const causes: Record<string, (chat: MemoryChat) => unknown> = {
    "no-session": (chat) => chat.agent.processes[0].close(),
    "setup-changed": (chat) => Object.assign(chat, { instructions: "Be thorough." }),
    "history-changed": (chat) => chat.messages.splice(2),
    unclean: (chat) => chat.send("Stopped").then(() => chat.pressEscape()),
    async "too-large"(chat) {
      await chat.send("Large");
      chat.session.emit({ type: "context", tokens: 1000 });
      chat.session.answer("Yes.");
    },
  };
  test.for(Object.keys(causes))("%s: a new session gets Pi's history", async (reason) => {
    const chat = new MemoryChat({ settings: { maxSessionInputTokens: 1000 } });
    await chat.exchange("ONE", "FIRST");
    await chat.exchange("TWO", "SECOND");
    await causes[reason](chat);
    await chat.send("THREE");
    expect(chat.plans.at(-1)).toBe(reason);
    expect(chat.agent.sessions).toHaveLength(2);
    expect(chat.session.prompts).toEqual([expect.stringMatching(/ONE.*FIRST.*THREE/s)]);
    expect(chat.session.prompts[0].includes("SECOND")).toBe(reason !== "history-changed");
  });

  test("a large session is kept while a background task runs in it", async () => {
    const tasks = [];
    const chat = new MemoryChat({
      backend: { ...RESUMABLE, backgroundTasks: () => tasks },
      settings: { maxSessionInputTokens: 1000 },
    });
    await chat.send("Serve");
    tasks.push({ id: "server", isFinished: false });
    chat.session.emit({ type: "context", tokens: 1000 });
    chat.session.answer("Serving.");
    await chat.exchange("More", "Yes.");
    tasks[0].isFinished = true;
    await chat.send("More");
    expect(chat.plans).toEqual(["no-session", "continue", "too-large"]);
  });

  test.for([
    [false, 2],
    [true, 1],
  ] as const)("with freesSessions %s, three sessions take %i processes", async ([freesSessions, processes]) => {
    const chat = new MemoryChat({ backend: { freesSessions }, settings: { maxPromptSessions: 2 } });
    for (const instructions of ["a", "b", "c"]) {
      chat.instructions = instructions;
      await chat.exchange("Hello", "Hi.");
    }
    expect(chat.agent.processes).toHaveLength(processes);
  });

  test("a prompt that the agent would cut is not sent", async () => {
    const chat = new MemoryChat({ backend: { maxPromptBytes: 1024 } });
    await chat.send("x".repeat(1025));
    expect(chat.reply.failure.message).toMatch(/Memory Agent silently cuts a prompt over 1 KiB/);
    expect(chat.agent.sessions).toEqual([]);
  });
});

describe("after Esc", () => {
  const nextStep = (chat: MemoryChat) => chat.session.emit({ type: "context", tokens: 10 });
  const marks = (prompt: string) => prompt.match(/[A-Z]{3,}/g).join(" ");

  test.for([
    ["forgotten", "TWO EARLY LOST THREE"],
    ["kept-without-last-results", "LOST THREE"],
    ["kept", "THREE"],
  ] as const)("a session whose prompt was %s gets %s", async ([fate, expected]) => {
    const chat = new MemoryChat();
    await chat.exchange("ONE", "FIRST");
    await chat.send("TWO");
    chat.session.fate = fate;
    for (const output of ["EARLY", "LOST"]) {
      nextStep(chat);
      chat.session.callPi("step");
      await chat.returnResult(output);
    }
    chat.session.callPi("held");
    await chat.pressEscape();
    await chat.exchange("THREE", "THIRD");
    await chat.send("FOUR");
    expect(chat.agent.sessions).toHaveLength(1);
    expect(chat.session.prompts.map(marks)).toEqual(["ONE", "TWO", expected, "FOUR"]);
  });

  test.for([
    ["forgotten", "TWO EARLY LOST RUNNING THREE"],
    ["kept-without-last-results", "LOST RUNNING THREE"],
  ] as const)("the agent's own calls in a prompt that was %s are told to it", async ([fate, expected]) => {
    const chat = new MemoryChat({ backend: { toolMode: () => "native" } });
    await chat.exchange("ONE", "FIRST");
    await chat.send("TWO");
    chat.session.fate = fate;
    chat.session.report("EARLY", "done");
    nextStep(chat);
    chat.session.report("LOST", "done");
    chat.session.report("RUNNING", "running");
    await chat.pressEscape();
    await chat.send("THREE");
    expect(chat.session.prompts.map(marks)).toEqual(["ONE", "TWO", expected]);
    expect(chat.session.prompts[2]).toContain("may or may not have taken effect");
  });

  test("lost results are sent again if the prompt that carried them is forgotten too", async () => {
    const chat = new MemoryChat();
    await chat.send("ONE");
    chat.session.fate = "kept-without-last-results";
    chat.session.callPi("step");
    await chat.returnResult("LOST");
    chat.session.callPi("held");
    await chat.pressEscape();
    await chat.send("TWO");
    chat.session.fate = "forgotten";
    await chat.pressEscape();
    await chat.send("THREE");
    expect(chat.session.prompts.map(marks)).toEqual(["ONE", "LOST TWO", "LOST TWO THREE"]);
  });

  test("a session that has forgotten its only prompt is used again", async () => {
    const chat = new MemoryChat();
    await chat.send("ONE");
    chat.session.fate = "forgotten";
    await chat.pressEscape();
    await chat.send("TWO");
    expect(chat.agent.sessions).toMatchObject([{ prompts: ["ONE", expect.stringMatching(/ONE.*TWO/s)] }]);
  });
});

describe("a session that outlives its process", () => {
  async function afterIdleExit() {
    const chat = new MemoryChat({ backend: RESUMABLE, settings: { idleTtlMs: 5000 } });
    await chat.exchange("ONE", "FIRST");
    await elapse(5000);
    expect(chat.conversation.agentProcess).toBeUndefined();
    return chat;
  }

  test("is resumed, and gets only the new prompt", async () => {
    const chat = await afterIdleExit();
    await chat.send("TWO");
    expect(chat.session).toMatchObject({ options: { resume: "session-1" }, prompts: ["TWO"] });
  });

  test("is not replaced if the agent turns out to be on a sign-in that we must not use", async () => {
    const chat = await afterIdleExit();
    chat.agent.resumeFailure = { kind: "refused", message: "A personal plan was used." };
    await chat.send("TWO");
    expect(chat.reply.failure).toMatchObject({ kind: "refused" });
    expect(chat.agent.sessions).toHaveLength(1);
  });

  test("is rebuilt, with a warning, if the agent has lost it", async () => {
    const chat = await afterIdleExit();
    chat.agent.resumeFailure = { kind: "session-lost", message: "Gone." };
    await chat.send("TWO");
    expect(chat.notices).toEqual([expect.stringContaining("could not resume")]);
    expect(chat.session.prompts[0]).toMatch(/ONE.*FIRST.*TWO/s);
  });
});

describe("thin chat", () => {
  /** `choices` are the options that the user picks, in order. */
  function thinChat(choices: RegExp[], host?: MemoryChatOptions["host"]) {
    const choose = async (_title: string, options: string[]) => {
      const choice = choices.shift();
      return choice && options.find((option) => choice.test(option));
    };
    return new MemoryChat({ backend: RESUMABLE, signIn: "personal", host: { choose, ...host } });
  }

  test("only typed words are sent, and the notice is accepted once", async () => {
    const chat = thinChat([/accept/]);
    chat.addUserMessage("Earlier");
    chat.messages.push({ role: "assistant", at: 1, text: "From another model", calls: [] });
    await chat.exchange("One", "First.");
    await chat.exchange("Two", "Second.");
    expect(chat.agent.sessions).toMatchObject([
      { prompts: ["One", "Two"], options: { instructions: "", bridged: [] } },
    ]);
    expect(chat.notices).toEqual([expect.stringContaining("Memory Agent has not seen all of this chat")]);
  });

  test.for(["transient", "rate-limit", "quota"] as const)("a %s failure to resume loses no history", async (kind) => {
    const chat = thinChat([/accept/]);
    await chat.exchange("One", "First.");
    await chat.conversation.close();
    chat.agent.resumeFailure = { kind, message: "Not now." };
    await chat.send("Two");
    await elapse(60_000);
    expect(chat.reply.failure).toMatchObject({ kind });
    chat.agent.resumeFailure = undefined;
    await chat.send("Two");
    expect(chat.session).toMatchObject({ id: "session-1", prompts: ["Two"] });
  });

  test.for([
    ["the notice is declined", /nothing/, {}, {}],
    ["nobody is at the TUI", /accept/, { isWatched: () => false }, {}],
    ["it is a side call", /accept/, { isSideCall: true }, {}],
    ["the prompt was not typed", /accept/, {}, { typed: [] }],
  ] as any[])("no session is opened if %s", async ([, choice, host, request]) => {
    const chat = thinChat([choice], host);
    await chat.send("Hello", request);
    expect(chat.reply.failure).toMatchObject({ kind: "refused" });
    expect(withFix(chat.reply.failure, shellCommandFor)).toMatch(
      /use an API key.*set providers\.antigravity\.signIn api-key/,
    );
    expect(chat.agent.sessions).toEqual([]);
  });

  test("a failure is never retried", async () => {
    const chat = thinChat([/accept/]);
    await chat.send("Hello");
    await chat.session.fail({ kind: "crashed", message: "It died." });
    expect(chat.reply.failure.kind).toBe("crashed");
    expect(chat.agent.sessions).toMatchObject([{ prompts: ["Hello"] }]);
  });

  test.for([
    [/Go on/, [["One", "Other"]]],
    [/afresh/, [["One"], ["Other"]]],
    [/dismissed/, [["One"]]],
  ] as const)("on another branch the user decides: %s", async ([choice, prompts]) => {
    const chat = thinChat([/accept/, choice]);
    await chat.exchange("One", "First.");
    chat.messages = [];
    await chat.send("Other");
    expect(chat.agent.sessions.map((session) => session.prompts)).toEqual(prompts);
  });
});
