// Another extension, as the tests need one: it has tools and hooks, calls the model itself, and reaches what RPC cannot.
import { setTimeout as sleep } from "node:timers/promises";
import { Type } from "typebox";

export const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

export default function neighbour(pi) {
  pi.registerTool({
    name: "picture",
    label: "picture",
    description: "Returns a picture.",
    parameters: Type.Object({}),
    execute: async () => ({ content: [{ type: "image", data: PIXEL, mimeType: "image/png" }] }),
  });
  pi.registerTool({
    name: "nested_bash",
    label: "nested_bash",
    description: "Runs bash through Pi.",
    parameters: Type.Object({ command: Type.String() }),
    execute: async (_id, args, _signal, _update, ctx) => (await ctx.executeTool("bash", args)).result,
  });
  pi.on("tool_call", ({ input }) => {
    if (input.command === "blocked") return { block: true, reason: "The neighbour forbids it." };
    if (input.command === "terminated") return { block: true, reason: "The neighbour ends the run.", terminate: true };
  });

  const command = (name, handler) => pi.registerCommand(name, { handler });
  const goTo = (options) => async (text, ctx) => {
    const entry = ctx.sessionManager
      .getEntries()
      .find(({ message }) => JSON.stringify(message?.content ?? "").includes(text));
    await ctx.navigateTree(entry.id, options);
  };
  command("goto", goTo({}));
  command("sum-up-to", goTo({ summarize: true }));
  command("again", (_args, ctx) => ctx.reload());
  command("send", (text) => pi.sendUserMessage(text));
  // Each word is one call of its own. The one named `abort` is stopped while the rest run.
  command("side", async (words, ctx) => {
    const calls = words.split(" ").map((text, index) => {
      const stop = new AbortController();
      if (text === "abort") sleep(500).then(() => stop.abort());
      const context = {
        systemPrompt: `Side prompt ${text}.`,
        messages: [{ role: "user", content: text, timestamp: 0 }],
      };
      return ctx.modelRegistry.complete(ctx.model, context, {
        signal: stop.signal,
        sessionId: index ? `side-${index}` : undefined,
      });
    });
    const replies = await Promise.all(calls);
    ctx.ui.notify(
      replies.map((reply) => `${reply.stopReason}: ${reply.errorMessage ?? reply.content[0]?.text}`).join("\n"),
    );
  });
}
