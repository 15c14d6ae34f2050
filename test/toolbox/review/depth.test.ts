import { expect, test } from "vitest";
import { SLOW } from "../../support/fixtures.ts";
import { call, callPart, refuse, say } from "../../support/gemini-api.ts";
import { finds, isVerifier, judges, openReviews } from "./support.ts";

const THOROUGH = { git: "HEAD", depth: undefined };
const FINDINGS = [
  { file: "caller.ts", quote: "if (ready())", severity: "blocker", problem: "It is always true." },
  { file: "a.ts", quote: "return {};", severity: "blocker", problem: "It can be null." },
  { file: "a.ts", quote: "ready", problem: "Doubted with no evidence." },
  { file: "a.ts", quote: "function", problem: "Passed over." },
  { file: "a.ts", quote: "}", severity: "optional", problem: "A nicety." },
];
const VERDICTS = judges(
  { id: 1, verdict: "confirmed", reason: "An object is truthy." },
  { id: 2, verdict: "refuted", reason: "It is guarded.", file: "guard.ts", quote: "guard();" },
  { id: 3, verdict: "refuted", reason: "Trust me.", file: "guard.ts", quote: "invented();" },
);

async function openChange(verifier = () => VERDICTS, settings = {}) {
  const opened = await openReviews((request) => {
    if (isVerifier(request)) return verifier();
    const read = request.tools.find((name) => name.endsWith("read_file"));
    return read && request.results.length === 0 ? call(read, { path: "caller.ts" }) : finds(...FINDINGS);
  }, settings);
  opened.commit({
    "a.ts": "function ready() {\n  return true;\n}\n",
    "caller.ts": "\n\nif (ready()) go();\n",
    "guard.ts": "guard();\n",
  });
  opened.commit({ "a.ts": "function ready() {\n  return {};\n}\n" });
  opened.save({ "caller.ts": "LATER\n" });
  return opened;
}

test.for([["api"], ["acp"]])(
  "on %s it reads a caller at the reviewed commit, and verifies its findings",
  SLOW,
  async ([route]) => {
    const { review } = await openChange(undefined, { routes: [route] });
    const progress = [];
    const { data, text, details, requests } = await review(THOROUGH, { onProgress: (line) => progress.push(line) });
    expect(data.findings.map(({ file, line, verdict }) => `${file}:${line} ${verdict}`)).toEqual([
      "caller.ts:3 confirmed",
      "a.ts:1 unchecked",
      "a.ts:1 unchecked",
      "a.ts:2 undefined",
    ]);
    expect([details.status, data.refuted]).toMatchObject(["ok", [{ problem: "It can be null." }]]);
    expect(text).toMatch(/Depth: thorough.*Opened: caller\.ts\..*## Refuted\n\n- `a\.ts:2`.*It is guarded\./s);
    expect(progress).toEqual(
      expect.arrayContaining([expect.stringContaining("Reading caller.ts"), "Verifying: Asking Gemini"]),
    );
    expect(requests.at(-1).history).not.toContain("A nicety");
    expect(requests.map(({ history }) => history).join()).not.toContain("LATER");
  },
);

test("quick is one call with no tools, and a verifier that fails loses no finding", async () => {
  const { review } = await openChange(() => refuse(400, "No."));
  expect((await review({ git: "HEAD" })).requests).toMatchObject([{ tools: [] }]);
  const { data, details, requests } = await review(THOROUGH);
  expect([details.gaps, data.findings.length, data.findings[0].verdict]).toMatchObject([
    [{ kind: "unchecked" }],
    5,
    "unchecked",
  ]);
  const material = ({ body }) => body.contents[0].parts[0].text;
  expect(material(requests.at(-1))).toBe(material(requests[0]));
});

test("a route that cannot offer the tools says that it ran quick", SLOW, async () => {
  const { review } = await openChange(undefined, { routes: ["cli"] });
  const { text, requests } = await review(THOROUGH);
  expect(text).toMatch(/Depth: quick\..*It ran quick/s);
  expect(requests.some(isVerifier)).toBe(false);
});

test("in another worktree it opens that worktree's files, but none that is denied or excluded", async () => {
  const paths = ["open.ts", "clients/c.ts", "gen/g.ts"];
  const reads = { chunks: [paths.map((path) => callPart("read_file", { path }))] };
  const { git, save, commit, review } = await openReviews(({ results }) => (results.length === 0 ? reads : finds()));
  commit({ "open.ts": "OPEN", "clients/c.ts": "KEPT", "gen/g.ts": "KEPT" });
  git("worktree", "add", "--quiet", "../beside");
  save({ "../beside/new.ts": "NEW", "open.ts": "KEPT" });
  const { data, requests } = await review({ cwd: "../beside", paths: ["!gen"], depth: "thorough" });
  expect([data.reviewed.opened, requests.at(-1).history.match(/OPEN|KEPT/g)]).toEqual([["open.ts"], ["OPEN"]]);
});

test("files as they stand, and a pasted diff on request, can be reviewed thoroughly too", async () => {
  const { review } = await openChange();
  for (const args of [{ paths: ["a.ts"] }, { diff: "+x" }]) {
    expect((await review({ ...args, depth: "thorough" })).data.reviewed).toMatchObject({
      depth: "thorough",
      opened: ["caller.ts"],
    });
  }
});

test("one question covers the change and whatever Gemini opens, and a pasted diff needs none", async () => {
  const { review } = await openChange(undefined, {
    providers: { "gemini-acp": { permissionPolicy: { filesystemRead: "ask" } } },
  });
  const asked = [];
  const caller = { confirm: async (_, message) => asked.push(message) > 0 };
  await review({ diff: "+x", depth: undefined }, caller);
  await review(THOROUGH, caller);
  expect(asked).toEqual([expect.stringMatching(/commit HEAD, any other file/)]);
});

test("a follow-up asks the same model about the same change, which it sends once", async () => {
  const { api, commit, review } = await openChange();
  const { responseId } = (await review({ ...THOROUGH, model: "pro" })).details;
  const again = await review({ followUp: responseId, git: "HEAD" });
  expect(again.prompt.match(/\|\+ {2}return \{\};/g)).toHaveLength(1);
  commit();
  api.script = () => say("Because.");
  const { text, requests } = await review({ followUp: responseId, prompt: "Why?" });
  expect([text, requests[0].model]).toEqual([expect.stringMatching(/^Because\./), expect.stringContaining("pro")]);
  expect(requests[0].prompt).toMatch(/\|\+ {2}return \{\};.*It is always true.*Why\?/s);
});

test("a question about a review past the window gets the files that it named, and tools for the rest", async () => {
  const { api, commit, review } = await openReviews(({ prompt }) =>
    prompt.includes("File z.ts") ? finds({ file: "z.ts", quote: "z" }) : finds(),
  );
  const bulk = (word: string) => `${word} ${"ж ".repeat(1000)}\n`.repeat(450);
  commit({ "a.ts": bulk("A"), "b.ts": bulk("B"), "z.ts": bulk("Z") });
  const { responseId } = (await review({ git: "HEAD" })).details;
  api.script = ({ results }) => (results.length === 0 ? call("read_file", { path: "b.ts" }) : say("Because."));
  const { text, requests } = await review({ followUp: responseId, prompt: "Why?", depth: undefined });
  expect(text).toMatch(/Because\..*Opened: b\.ts/s);
  expect([text.includes("by name only"), new Set(requests[0].prompt.match(/(?<=\|\+)[ABZ]/g))]).toEqual([
    true,
    new Set("Z"),
  ]);
});

test("a file goes once, whether it was first sent whole or within a change", async () => {
  const { api, use, commit, review } = await openReviews();
  commit({ "a.ts": "UNCHANGED\nold\n" });
  commit({ "a.ts": "UNCHANGED\nnew\n" });
  const whole = await use("gemini_analyze", { paths: ["a.ts"], instructions: "What?" });
  const { prompt } = await review({ git: "HEAD", followUp: whole.details.responseId });
  expect([prompt.match(/UNCHANGED/g).length, prompt.includes("|-old\n2|+new")]).toEqual([1, true]);
  const followUp = (await review({ git: "HEAD" })).details.responseId;
  await use("gemini_analyze", { paths: ["a.ts"], instructions: "What?", followUp });
  expect(api.requests.at(-1).prompt.match(/UNCHANGED/g)).toHaveLength(1);

  // A review cuts a long line that did not change, so that file is still to be sent.
  commit({ "a.ts": `${"word ".repeat(99)}END\nold\n` });
  commit({ "a.ts": `${"word ".repeat(99)}END\nnew\n` });
  const cut = (await review({ git: "HEAD" })).details.responseId;
  await use("gemini_analyze", { paths: ["a.ts"], instructions: "What?", followUp: cut });
  expect(api.requests.at(-1).prompt).toContain("word END");
});
