// A stand-in for GSD-2, which cannot be installed here, written from what 3.0.0 does. `install PATH` records a package.
// Otherwise it loads those packages, plays the steps in its first argument, and prints what came of each as JSON.
// It offers no method, context field or import that GSD-2 lacks.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { registerHooks } from "node:module";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/server/validators/ajv";
import { createJiti } from "jiti";

const NOT_SUPPLIED = /^(@earendil-works|typebox)(\/|$)/;
const OWN_TOOLS = ["read", "bash", "search-the-web", "search_and_read", "google_search", "fetch_page"];

const tools = new Map();
const commands = new Map();
const handlers: [event: string, handler: (event, ctx) => unknown][] = [];
const entries: object[] = [];
const notices: string[] = [];
let active: string[] | undefined;

/** GSD-2 binds its actions only after every extension has loaded. */
const action =
  (run) =>
  (...args) => {
    if (!active) throw new Error("An action was called while extensions were loading.");
    return run(...args);
  };

const api = {
  on: (event, handler) => void handlers.push([event, handler]),
  registerTool: (tool) => void tools.set(tool.name, tool),
  registerCommand: (name, command) => void commands.set(name, command),
  getActiveTools: action(() => active),
  setActiveTools: action((names) => {
    active = names;
  }),
  appendEntry: action((customType, data) => void entries.push({ type: "custom", customType, data })),
  retryLastTurn: action(() => {}),
};

const ctx = {
  cwd: process.cwd(),
  hasUI: true,
  model: { provider: "anthropic", id: "claude" },
  sessionManager: { getSessionId: () => "session", getBranch: () => entries, getEntries: () => entries },
  ui: {
    notify: (text, level) => void notices.push(`${level}: ${text}`),
    confirm: async () => true,
    select: async (_title, options) => options[0],
  },
};

async function emit(type: string, fields = {}): Promise<unknown> {
  let result: unknown;
  for (const [event, handler] of handlers) {
    if (event === type) result = (await handler({ type, ...fields }, ctx)) ?? result;
  }
  return result;
}

const steps = {
  emit,
  notices: () => notices.splice(0),
  activeTools: () => active,
  activate: (names) => api.setActiveTools([...active, ...names]),
  async command(name, args) {
    await commands.get(name).handler(args, ctx);
    return notices.splice(0).join("\n");
  },
  /** Only a throw is a failure. `isError` on a result is ignored. */
  async tool(name, args) {
    const { parameters, execute } = tools.get(name);
    const updates: string[] = [];
    try {
      const { valid, errorMessage } = new AjvJsonSchemaValidator().getValidator(parameters)(args);
      if (!valid) throw new Error(errorMessage);
      const onUpdate = ({ content }) => updates.push(content[0].text);
      const { content, details } = await execute("call", args, new AbortController().signal, onUpdate, ctx);
      return { isError: false, text: content[0].text, details, updates };
    } catch (error) {
      return { isError: true, text: error.message };
    }
  },
};

// A checkout has these among its dev dependencies, where either loader would find them.
const alias = { "@earendil-works": "/not-supplied", typebox: "/not-supplied" };
registerHooks({
  resolve(specifier, context, next) {
    if (NOT_SUPPLIED.test(specifier)) throw new Error(`GSD-2 does not supply ${specifier}.`);
    return next(specifier, context);
  },
});

const agent = join(homedir(), ".gsd/agent");
const settings = join(agent, "settings.json");
const read = (file: string) => JSON.parse(readFileSync(file, "utf8"));
const packages: string[] = existsSync(settings) ? read(settings).packages : [];
if (process.argv[2] === "install") {
  mkdirSync(agent, { recursive: true });
  writeFileSync(settings, JSON.stringify({ packages: [...packages, resolve(process.argv[3])] }));
  process.exit();
}

// Each start deletes what GSD-2 did not ship here. It loads nothing from ~/.gsd/extensions either.
rmSync(join(agent, "extensions"), { recursive: true, force: true });
for (const folder of packages) {
  for (const entry of read(join(folder, "package.json")).pi.extensions) {
    const jiti = createJiti(import.meta.url, { moduleCache: false, alias });
    const factory: any = await jiti.import(join(folder, entry), { default: true });
    await factory(api);
  }
}

active = [...OWN_TOOLS, ...tools.keys()];
await emit("session_start");
const outcomes = [];
for (const [step, ...args] of JSON.parse(process.argv[2])) outcomes.push(await steps[step](...args));
await emit("session_shutdown");
console.log(JSON.stringify(outcomes));
