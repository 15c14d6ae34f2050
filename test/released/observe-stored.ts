// Uses a release in real Pi, and returns the files that it stored, by their paths from the home folder.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { obey, order } from "../support/chat.ts";
import { refuse, type Script, say } from "../support/gemini-api.ts";
import { finishedTask } from "../support/interactions-api.ts";
import { startPi } from "../support/pi.ts";
import { repositoryIn } from "../support/repository.ts";
import { createSandbox } from "../support/sandbox.ts";

const STORED = [".pi/gemini-acp/{config,results,deep-research}/*.json", ".pi/agent/sessions/*/*.jsonl"];
const FINDING = { severity: "blocker", file: "a.js", line: 1, quote: "1 / 0", problem: "It divides.", fix: "Stop." };

const script: Script = (request) => {
  if (request.model.includes("pro")) return refuse(429, "Your quota will reset after 9h.");
  return request.prompt.includes("Review this") ? say(JSON.stringify({ findings: [FINDING] })) : obey(request);
};

/** The database as SQL. A full-text index makes its own inner tables. */
function dump(path: string): string {
  using db = new DatabaseSync(path);
  const schema = db.prepare(
    "SELECT type, name, sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT GLOB 'recall_*'",
  );
  const statements = schema.all().flatMap(({ type, name, sql }) => {
    if (type !== "table") return sql;
    const columns = [
      "rowid",
      ...db
        .prepare(`SELECT * FROM ${name}`)
        .columns()
        .map((column) => column.name),
    ];
    const values = columns.map((column) => `quote(${column})`).join(" || ', ' || ");
    const rows = db.prepare(`SELECT ${values} AS row FROM ${name}`).all();
    return [sql, ...rows.map(({ row }) => `INSERT INTO ${name} (${columns.join(", ")}) VALUES (${row})`)];
  });
  const { user_version } = db.prepare("PRAGMA user_version").get();
  return [...statements, `PRAGMA user_version = ${user_version};`].join(";\n");
}

export async function observeStored(extension: string) {
  const box = await createSandbox({ script, files: { "a.js": "1 / 0;\n" } });
  try {
    repositoryIn(box);
    const pi = startPi(box, { extensions: [extension], args: ["--system-prompt", "Be brief."] });
    pi.onDialog = () => ({ confirmed: true });
    const untilMessage = (type: string) => pi.next((event) => event.message?.customType === type);
    for (const words of ["routes api", "results.shareAcrossProjects on", "spendLimits.daily 50"]) {
      await pi.command(`/gemini-config set ${words}`);
    }
    await pi.command("/gemini-config permissions tools filesystemRead on");
    await pi.command("/gemini-config permissions chat filesystemWrite off");
    await pi.ask(order("gemini_search", { query: "tide tables" }));
    await pi.ask(order("gemini_ask", { prompt: "Hello", model: "pro" }));
    await Promise.all([untilMessage("gemini-review"), pi.command("/gemini-review")]);
    const report = untilMessage("gemini-deep-research");
    await pi.command("/gemini-deep-research Why tides?");
    Object.assign(box.api.interactions.tasks[0], finishedTask([["The moon pulls.", "https://moon.example/"]]));
    await report;
    const spend = await pi.command("/gemini-config spend");
    await pi.quit();

    const files = globSync(STORED, { cwd: box.home }).map((path) => [
      path.replace(/sessions\/.*/, "sessions/session.jsonl"),
      readFileSync(join(box.home, path), "utf8"),
    ]);
    const sql = dump(join(box.home, ".pi/gemini-acp/state.db"));
    const stored = { at: Date.now(), spend, sql, files: Object.fromEntries(files) };
    return JSON.parse(JSON.stringify(stored).replaceAll(box.root, "$ROOT"));
  } finally {
    await box.dispose();
  }
}
