// Collecting a project's files for Gemini, in this process, whose event loop stands for Pi's.
import { cpSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createRuntime } from "../src/app.ts";
import { readMaterial } from "../src/toolbox/material.ts";
import { Screen } from "../src/workspace/screen/screen.ts";
import { repositoryIn } from "../test/support/repository.ts";
import { PACKAGE, write } from "../test/support/sandbox.ts";
import { inSandbox, LINEAR, median, type Row, ratio, roundsOf, stall, timedWithStall } from "./measure.ts";

const ROUNDS = roundsOf(5);

/** Fills a repository, and collects all of it. The outcome is the count of files, or the size that was refused. */
const collect = (fill: (project: string) => void) =>
  inSandbox({}, async (box) => {
    fill(box.project);
    repositoryIn(box).commit();
    const runtime = createRuntime(box.env, console.warn, box.home);
    const cwd = box.project;
    const yes = async () => true;
    const call = { runtime, cwd, screen: new Screen(runtime, cwd), progress() {}, mayRead: yes, mayReadOutside: yes };
    let outcome = "";
    const pack = async () => {
      outcome = await readMaterial(call, { paths: ["."] }).then(
        ({ files }) => `${files.length.toLocaleString("en")} files`,
        (error) => /about [\d,]+ tokens/.exec(error.message)?.[0].concat(", refused") ?? Promise.reject(error),
      );
    };
    await pack();
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) rounds.push(await timedWithStall(pack));
    runtime.close();
    return { ms: median(rounds.map(({ ms }) => ms)), stallMs: median(rounds.map(({ stallMs }) => stallMs)), outcome };
  });

const copies = (count: number) => (project: string) => {
  for (let copy = 0; copy < count; copy++) {
    cpSync(join(PACKAGE, "src"), join(project, `copy-${copy}`), { recursive: true });
  }
};

function smallFiles(project: string): void {
  for (let n = 0; n < 5000; n++)
    write(join(project, `folder-${n % 100}/${n}.ts`), `export const a = ${n};\n`.repeat(25));
}

/** Pasted text is screened as an argument, in its request, and as it is stored. */
const screening = () =>
  inSandbox({}, async (box) => {
    const sources = globSync("src/**/*.ts", { cwd: PACKAGE }).map((name) => readFileSync(join(PACKAGE, name), "utf8"));
    const source = sources.join("\n");
    const runtime = createRuntime(box.env, console.warn, box.home);
    const screen = new Screen(runtime, box.project);
    const timed = await timedWithStall(async () => {
      const text = await screen.passText("content", source.padEnd(3_000_000, source));
      await screen.request({ kind: "answer", model: "flash", content: [{ type: "text", text }] });
      await screen.mask(text);
    });
    runtime.close();
    return timed;
  });

export async function packing(): Promise<Row[]> {
  const [once, tenfold, many] = [await collect(copies(1)), await collect(copies(10)), await collect(smallFiles)];
  const screened = await screening();
  return [
    { name: "Packing this project's src/", value: once.ms, unit: " ms", detail: once.outcome },
    { name: "Ten copies of it", value: tenfold.ms, unit: " ms", detail: tenfold.outcome },
    ratio("Ten times the size, over src/", tenfold.ms, once.ms, "ms", LINEAR),
    { name: "Packing 5,000 small files", value: many.ms, unit: " ms", atMost: 1000, detail: many.outcome },
    stall("Longest stall while packing", Math.max(once.stallMs, tenfold.stallMs, many.stallMs)),
    { name: "Screening 3 MB", value: screened.ms, unit: " ms", atMost: 1000 },
    stall("Longest stall while screening", screened.stallMs),
  ];
}
