import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { saveResult } from "../../../src/archive/results.ts";
import { projectOf } from "../../../src/runtime/project.ts";
import { saveGrant } from "../../../src/workspace/policy/grants.ts";
import { write } from "../../support/sandbox.ts";
import { openToolbox, toolboxOn } from "../../support/toolbox.ts";
import { folderIn } from "./support.ts";

const QUESTION = { query: "acme billing password" };
const RECALL = { action: "recall", query: "acme billing" };

describe("a result belongs to its project", () => {
  test("another project cannot reuse it, find it or open it", async () => {
    const { box, use } = await openToolbox();
    const other = { cwd: folderIn(box, "other") };
    const { responseId } = (await use("gemini_search", QUESTION)).details;

    expect((await use("gemini_results", RECALL, other)).data.hits).toEqual([]);
    expect((await use("gemini_results", { action: "get", responseId }, other)).text).toContain("RESULT_NOT_FOUND");
    expect((await use("gemini_search", { ...QUESTION, useRecall: true }, other)).details.cache).toBeUndefined();

    expect((await use("gemini_results", RECALL)).data.hits).toMatchObject([{ responseId }]);
    expect((await use("gemini_search", QUESTION)).details).toMatchObject({ responseId, cache: { source: "cache" } });
  });

  test("results.shareAcrossProjects lets it do all three", async () => {
    const { box, use } = await openToolbox({ settings: { results: { shareAcrossProjects: true } } });
    const other = { cwd: folderIn(box, "other") };
    const { responseId } = (await use("gemini_search", QUESTION)).details;
    expect((await use("gemini_results", RECALL, other)).data.hits).toMatchObject([{ responseId }]);
    expect((await use("gemini_results", { action: "get", responseId }, other)).isError).toBeUndefined();
    expect((await use("gemini_search", QUESTION, other)).details.cache.source).toBe("cache");
  });

  test("a busy project does not crowd a quiet one out of recall", async () => {
    const { box, runtime, use } = await openToolbox();
    const { responseId } = (await use("gemini_search", QUESTION)).details;
    const entry = { tool: "gemini_ask", subject: "acme billing", project: folderIn(box, "busy") };
    for (let n = 0; n < 150; n++) await saveResult(runtime, entry, { text: "", data: {} });
    expect((await use("gemini_results", RECALL)).data.hits).toMatchObject([{ responseId }]);
  });

  test("a repository's subfolders and worktrees are one project, and nothing else is", async () => {
    const { box } = await openToolbox({ files: { ".git/HEAD": "", "src/a.ts": "", "vendor/lib/.git/HEAD": "" } });
    const linked = join(box.project, ".git/worktrees/feature");
    const [worktree, unlisted] = [folderIn(box, "feature"), folderIn(box, "unlisted")];
    write(join(linked, "commondir"), "../..\n");
    write(join(linked, "gitdir"), `${worktree}/.git\n`);
    for (const folder of [worktree, unlisted]) write(join(folder, ".git"), `gitdir: ${linked}\n`);
    write(join(box.home, ".git/HEAD"), "");

    for (const folder of [join(box.project, "src"), worktree]) expect(projectOf(folder, box.home)).toBe(box.project);
    for (const folder of [unlisted, join(box.project, "vendor/lib"), folderIn(box, "home/notes")]) {
      expect(projectOf(folder, box.home)).toBe(folder);
    }
  });
});

describe("consent to send files", () => {
  async function openConsent(settings = {}) {
    const opened = await openToolbox({ files: { "a.txt": "text" }, settings });
    const other = folderIn(opened.box, "other");
    write(join(other, "a.txt"), "text");
    /** What happens in a new session, if the user would give this answer. */
    const outcome = async (answer: string | undefined, cwd = opened.box.project) => {
      let isAsked = false;
      const choose = async (_title: string, options: string[]) => {
        isAsked = true;
        return options.find((option) => answer && option.includes(answer));
      };
      const confirm = async () => Boolean(await choose("", ["Yes"]));
      const { isError } = await toolboxOn(opened.box).use(
        "gemini_analyze",
        { paths: ["a.txt"] },
        { cwd, choose, confirm },
      );
      return `${isAsked ? "asked" : "not asked"}, ${isError ? "refused" : "sent"}`;
    };
    return { ...opened, other, outcome };
  }

  test("once holds for one call, and No or Esc sends nothing", async () => {
    const { outcome, api } = await openConsent();
    for (const answer of ["No", undefined]) expect(await outcome(answer)).toBe("asked, refused");
    expect(api.requests).toEqual([]);
    expect(await outcome("this once")).toBe("asked, sent");
    expect(await outcome("No")).toBe("asked, refused");
  });

  test("this project holds there alone, until the permission is turned off", async () => {
    const { outcome, other, runtime } = await openConsent();
    expect(await outcome("this project")).toBe("asked, sent");
    expect(await outcome("No")).toBe("not asked, sent");
    expect(await outcome("No", other)).toBe("asked, refused");
    await saveGrant(runtime, "toolsPolicy", "filesystemRead", false);
    expect(await outcome("No")).toBe("asked, refused");
  });

  test("always holds everywhere", async () => {
    const { outcome, other } = await openConsent();
    expect(await outcome("every project")).toBe("asked, sent");
    expect(await outcome("No", other)).toBe("not asked, sent");
  });

  test("a project's yes does not hold while the settings cannot be read, or have a mistake", async () => {
    const { outcome, box } = await openConsent();
    await outcome("this project");
    write(box.settingsFile, '{ "routes": ["api"], "providers": ');
    expect(await outcome("No")).toBe("not asked, refused");
    write(box.settingsFile, { routes: ["api"], resolveRedirects: "sometimes" });
    expect(await outcome("No")).toBe("asked, refused");
  });
});
