import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { createRuntime } from "../../../src/app.ts";
import type { Grounding } from "../../../src/core/events.ts";
import { type Answer, type ToolRequest, textOf } from "../../../src/core/tool-request.ts";
import type { Call } from "../../../src/toolbox/call.ts";
import { Toolbox } from "../../../src/toolbox/toolbox.ts";
import type { Network } from "../../../src/web/network.ts";
import { SYSTEM_NETWORK } from "../../../src/web/network.ts";
import { Screen } from "../../../src/workspace/screen/screen.ts";
import { sandbox } from "../../support/fixtures.ts";
import type { SandboxOptions } from "../../support/sandbox.ts";

export const LOOPBACK_ALLOWED = { fetch: { allowRanges: ["127.0.0.1/32"] } };

/** Every name is this machine's, and there is no proxy. */
export const LOOPBACK_NETWORK: Network = {
  resolve: async () => [{ address: "127.0.0.1", family: 4 }],
  isPublic: SYSTEM_NETWORK.isPublic,
  proxyFor: () => undefined,
  fetch: () => Promise.reject(new Error("This test has no network.")),
};

export const answerOf = (fields: Partial<Answer>): Answer => ({
  text: "",
  groundings: [],
  searches: fields.groundings?.length ?? 0,
  usage: [{ model: "gemini-3.8-flash", input: 10, cached: 0, output: 5 }],
  notices: [],
  payerNotices: [],
  route: "api",
  payer: { account: "default", signIn: "api-key" },
  ...fields,
});

/** A search in which each claim is backed by its own source. */
export function groundingOf(claims: [claim: string, url: string, title?: string][]): Grounding {
  let end = -1;
  return {
    text: claims.map(([claim]) => claim).join(" "),
    queries: ["what Google ran"],
    sources: claims.map(([, url, title = ""]) => ({ url, title })),
    supports: claims.map(([claim], index) => {
      end += claim.length + 1;
      return { end, sources: [index] };
    }),
  };
}

export const found = (...claims: Parameters<typeof groundingOf>[0]) => ({ groundings: [groundingOf(claims)] });

/** What a tool runs with: a real store, real files, and scripted answers in place of the routes. */
export async function openToolFixture(options: SandboxOptions & { network?: Partial<Network> } = {}) {
  const box = await sandbox(options);
  const warnings: string[] = [];
  const runtime = createRuntime(box.env, (text) => warnings.push(text), box.home);
  onTestFinished(() => runtime.close());
  const fixture = {
    box,
    runtime,
    warnings,
    toolRequests: [] as ToolRequest[],
    prompts: () => fixture.toolRequests.map(textOf),
    reply: (_prompt: string): Partial<Answer> => ({ text: "An answer." }),
    call(overrides: Partial<Call> = {}): Call {
      return {
        runtime,
        settings: runtime.settings.current,
        network: { ...LOOPBACK_NETWORK, ...options.network },
        routeStatus: async () => [],
        cwd: box.project,
        screen: new Screen(runtime, overrides.cwd ?? box.project),
        progress() {},
        mayRead: async () => true,
        mayReadOutside: async () => false,
        async run(request) {
          fixture.toolRequests.push(request);
          return answerOf(fixture.reply(textOf(request)));
        },
        ...overrides,
      };
    },
  };
  return fixture;
}

/** The toolbox on a host that is not Pi. */
export async function openToolbox(options: Parameters<typeof openToolFixture>[0] = {}) {
  const fixture = await openToolFixture(options);
  const toolbox = new Toolbox({
    runtime: fixture.runtime,
    network: LOOPBACK_NETWORK,
    router: async () => ({
      async run(request, { onCharge }) {
        fixture.toolRequests.push(request);
        const answer = answerOf(fixture.reply(textOf(request)));
        onCharge({ ...answer, model: request.model });
        return answer;
      },
      status: async () => [],
    }),
    warn: (text) => fixture.warnings.push(text),
  });
  const run = async (tool, args, caller = {}) => {
    const result = await toolbox.run(tool, args, { cwd: fixture.box.project, sessionId: "session", ...caller });
    return { ...result, text: result.content[0].text };
  };
  return { fixture, run };
}

/** A web server on loopback, for the length of a test. */
export async function serve(listener: RequestListener) {
  const paths: string[] = [];
  const server = createServer((request, response) => {
    paths.push(request.url ?? "");
    listener(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}`, paths };
}

export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);
