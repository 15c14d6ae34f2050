// Another extension: a rival search tool, a model that is not Gemini, and the consumer's side of pi-scraper's protocol.
export default function neighbour(pi) {
  const parameters = { type: "object", properties: {} };
  pi.registerTool({ name: "google_search", label: "Rival", description: "Rival", parameters, execute() {} });
  pi.registerProvider("other", {
    api: "openai-completions",
    apiKey: "unused",
    baseUrl: process.env.GOOGLE_GEMINI_BASE_URL,
    models: [
      {
        id: "plain",
        name: "Plain",
        reasoning: false,
        input: ["text"],
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
        contextWindow: 100_000,
        maxTokens: 1000,
      },
    ],
  });

  const adapters = new Map();
  pi.events.on("pi:model-adapter/register", (entry) => adapters.set(entry.id, entry));
  const command = (name: string, run) =>
    pi.registerCommand(name, { handler: async (args, ctx) => ctx.ui.notify(JSON.stringify(await run(args, ctx))) });
  command("active", () => pi.getActiveTools());
  command("drop", (name) => pi.setActiveTools(pi.getActiveTools().filter((active) => active !== name)) ?? name);
  command("goto", (id, ctx) => ctx.navigateTree(id));
  command("leaf", (_, ctx) => ctx.sessionManager.getLeafId());
  command("discover", (filter) => {
    adapters.clear();
    pi.events.emit("pi:model-adapter/discover", JSON.parse(filter));
    return [...adapters.values()];
  });
  command("scrape", (request) => adapters.get("gemini-acp").adapter.run(JSON.parse(request)).catch(String));
}
