// How much a review sends for the size of its diff, on the 50 commits of this repository that led to version 0.2.0.
// To measure another build, such as an earlier version, set REVIEW_EXECUTABLE to its bin/pi-gemini.cjs.
import { execa } from "execa";
import { connectMcp } from "../test/support/executable.ts";
import { say } from "../test/support/gemini-api.ts";
import { PACKAGE } from "../test/support/sandbox.ts";
import { inSandbox, median, type Row } from "./measure.ts";

const LAST_COMMIT = "87557e9";
const COMMITS = 50;
const options = {
  script: () => say('{"findings": []}'),
  settings: { routes: ["api"], providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } } },
};

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export const review = (): Promise<Row[]> =>
  inSandbox(options, async (box) => {
    const git = async (...args: string[]) => (await execa("git", args, { cwd: box.project, env: box.env })).stdout;
    await git("clone", "--quiet", "--shared", "--no-checkout", PACKAGE, ".");
    const { client, use } = await connectMcp(box, { executable: process.env.REVIEW_EXECUTABLE });
    const sizes: { diff: number; sent: number }[] = [];
    for (const commit of (await git("rev-list", `--max-count=${COMMITS}`, LAST_COMMIT)).split("\n")) {
      const before = box.api.requests.length;
      await use("gemini_ask", { task: "code_review", git: commit, bypassCache: true });
      const sent = sum(box.api.requests.slice(before).map(({ prompt }) => prompt.length));
      if (sent > 0) sizes.push({ diff: (await git("diff", `${commit}^`, commit)).length, sent });
    }
    await client.close();

    const ratios = sizes.map(({ diff, sent }) => sent / diff);
    const [diffs, sent] = [sum(sizes.map(({ diff }) => diff)), sum(sizes.map(({ sent }) => sent))];
    const totals = `${sent.toLocaleString("en")} characters for ${diffs.toLocaleString("en")}`;
    return [
      { name: "Request over diff, median", value: median(ratios), unit: "x", detail: `${sizes.length} commits` },
      { name: "Request over diff, worst", value: Math.max(...ratios), unit: "x" },
      { name: "Request over diff, in all", value: sent / diffs, unit: "x", detail: totals },
    ];
  });
