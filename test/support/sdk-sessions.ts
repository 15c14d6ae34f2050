// A program on Pi's SDK: a parent session, and two subagents that share its models. It must exit by itself.
import {
  createAgentSession,
  DefaultResourceLoader,
  getAgentDir,
  ModelRuntime,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import { PACKAGE } from "./sandbox.ts";

const cwd = process.cwd();
const modelRuntime = await ModelRuntime.create();

async function open(bindsExtensions: boolean, id?: string) {
  const resourceLoader = new DefaultResourceLoader({
    cwd,
    agentDir: getAgentDir(),
    additionalExtensionPaths: [PACKAGE],
  });
  await resourceLoader.reload();
  const sessionManager = SessionManager.inMemory(cwd, { id });
  const { session } = await createAgentSession({ cwd, resourceLoader, modelRuntime, sessionManager });
  if (bindsExtensions) await session.bindExtensions({});
  await session.setModel(modelRuntime.getModel("gemini-acp", "gemini-3.8-flash"));
  return session;
}

async function ask(session, prompt: string) {
  await session.prompt(prompt);
  return session.messages.at(-1);
}

const main = await open(true);
const parent = [await ask(main, "first")];
(await open(true, main.sessionId)).dispose();
const children = [];
for (const bindsExtensions of [true, false]) {
  const child = await open(bindsExtensions);
  const replies = await Promise.all([ask(child, process.argv[2]), ask(main, "meanwhile")]);
  child.dispose();
  children.push(replies[0]);
  parent.push(replies[1], await ask(main, "afterwards"));
}
main.dispose();
console.log(JSON.stringify({ parent, children }));
