// One process of the property test. Each message is a batch of requests to send at once, or the name of one to cancel.
import { createRuntime } from "../../src/app.ts";
import { ApiRoute } from "../../src/backends/api/route.ts";
import { Router } from "../../src/routing/router.ts";

const runtime = createRuntime(process.env, () => {});
const router = new Router(runtime, [new ApiRoute(runtime)], () => 1);
const cancels = new Map<string, AbortController>();

function send({ name, model, kilobytes }): Promise<string> {
  cancels.set(name, new AbortController());
  const request: any = {
    kind: "answer",
    model,
    content: [{ type: "text", text: `${name} ${"x".repeat(kilobytes * 1000)}` }],
  };
  return router.run(request, { signal: cancels.get(name).signal, onProgress() {} }).then(
    () => "answered",
    ({ reasons, failure = reasons?.[0].failure }) => failure.code ?? failure.kind,
  );
}

process.on("message", async (message: any) => {
  if (typeof message === "string") cancels.get(message).abort();
  else process.send(await Promise.all(message.map(send)));
});
process.send("ready");
