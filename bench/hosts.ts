import { spawn } from "node:child_process";
import { once } from "node:events";
import { connectMcp, EXECUTABLE, mcpOpening, runShell } from "../test/support/executable.ts";
import { startPi } from "../test/support/pi.ts";
import type { Sandbox } from "../test/support/sandbox.ts";
import { GOOGLE, inSandbox, interleave, median, type Row, ratio, timed } from "./measure.ts";
import { useTools } from "./tasks.ts";

const node = (box: Sandbox, ...args: string[]) =>
  // The sandbox's compile cache would stand in for the one that the executable keeps.
  spawn(process.execPath, args, { cwd: box.project, env: { ...box.env, NODE_COMPILE_CACHE: undefined } });

/** From starting the server to the arrival of its list. */
async function listTools(box: Sandbox): Promise<number> {
  const start = performance.now();
  const server = node(box, EXECUTABLE, "mcp");
  server.stdin.write(mcpOpening(["tools/list"]));
  for await (const chunk of server.stdout.iterator({ destroyOnReturn: false })) {
    if (!String(chunk).includes("gemini_search")) continue;
    const ms = performance.now() - start;
    server.stdin.end();
    await once(server, "exit");
    return ms;
  }
  throw new Error("The server listed no tools.");
}

export const hosts = (): Promise<Row[]> =>
  inSandbox({ settings: { routes: ["api"] } }, async (box) => {
    const [bare, listed] = await interleave(
      31,
      () => timed(() => once(node(box, "-e", "0"), "exit")),
      () => listTools(box),
    );

    let count = 0;
    const query = () => `query ${++count}`;
    const inPi = async (pi) => (await useTools(box, pi, [["gemini_search", { query: query() }]])).ms;
    const inMcp = ({ use }) =>
      timed(async () => {
        const { isError, text } = await use("gemini_search", { query: query() });
        if (isError) throw new Error(text);
      });
    const [pi, mcp] = [startPi(box, { model: GOOGLE }), await connectMcp(box)];
    const [warmPi, warmMcp] = await interleave(
      7,
      () => inPi(pi),
      () => inMcp(mcp),
    );
    await Promise.all([pi.quit(), mcp.client.close()]);

    // The first search also loads the code, so it is timed both alone and from the start of the program.
    const firsts = { pi: [] as number[], mcp: [] as number[] };
    const [coldPi, coldMcp, shell] = await interleave(
      7,
      async () => {
        const fresh = startPi(box, { model: GOOGLE });
        const answered = timed(() => fresh.next(({ type }) => type === "tool_execution_end"));
        firsts.pi.push(await inPi(fresh).finally(() => fresh.quit()));
        return answered;
      },
      async () => {
        const start = performance.now();
        const fresh = await connectMcp(box);
        firsts.mcp.push(await inMcp(fresh));
        const ms = performance.now() - start;
        await fresh.client.close();
        return ms;
      },
      () => timed(() => runShell(box, ["search", query()], { reject: true })),
    );
    return [
      ratio("MCP server, start to tools/list, over node -e 0", listed, bare, "ms", 3),
      ratio("Warm search by MCP, over the same in Pi", warmMcp, warmPi, "ms", 1.1),
      ratio("MCP server, start to first result, over Pi's", coldMcp, coldPi, "ms", 1.1),
      ratio("That first search alone, over Pi's", median(firsts.mcp), median(firsts.pi), "ms"),
      ratio("pi-gemini search, start to exit, over Pi's start to first result", shell, coldPi, "ms", 1.1),
    ];
  });
