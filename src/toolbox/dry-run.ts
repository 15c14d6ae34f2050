// The result of a call that only says what it would send, and at what price.

import type { Report } from "../archive/report.ts";
import type { RequestPart } from "../core/media.ts";
import { formatCount } from "../core/numbers.ts";
import { formatDollars, totalUsage } from "../core/prices.ts";
import { oneLine, plural } from "../core/text.ts";
import { messagesOf } from "../core/warning.ts";
import { expectedCall, tokensInRequest } from "../routing/estimate.ts";
import type { Call } from "./call.ts";
import { toolsModel } from "./gemini.ts";
import type { FileMaterial } from "./material.ts";
import { notYetSent, packed } from "./packing.ts";
import { heldBackNotes, leftOutMessages, MANY_NAMES } from "./screening.ts";

export interface DryRun {
  /** It reads after "This would be". */
  subject: string;
  /** The content of each request that is sure to be made. */
  requests: RequestPart[][];
  /** The files that are in them. */
  paths?: string[];
  /** Sentences on what is left out or shortened. What the screen masked is added to them. */
  details?: string[];
  /** What the estimate does not cover. */
  caveat?: string;
}

/** For one request: the files, and then `parts`. */
export const dryRunWithFiles = (call: Call, subject: string, parts: RequestPart[], material?: FileMaterial) =>
  dryRunReport(call, {
    subject,
    requests: [[...packed(notYetSent(material?.blocks ?? [], call.followUp?.files)), ...parts]],
    paths: material?.files.map(({ path }) => path),
    details: leftOutMessages(material?.leftOut ?? [], MANY_NAMES),
  });

export async function dryRunReport(call: Call, dryRun: DryRun): Promise<Report<{ text: string }>> {
  const { subject, paths = [], details = [], caveat } = dryRun;
  const { runtime, screen, followUp } = call;
  const model = toolsModel(call.settings);
  const calls = [];
  for (const own of dryRun.requests) {
    const request = await screen.request({
      kind: "answer",
      model,
      content: [...(followUp?.content ?? []), ...own],
    });
    calls.push(expectedCall(model, await tokensInRequest(request), call.settings.serviceTier));
  }
  const { input: inputTokens, cost } = totalUsage(calls, runtime.priceOf);
  const dollars = runtime.priceOf(model) && cost.total;
  const price =
    dollars === undefined ? "at a price that is not known" : `about ${formatDollars(dollars)} with the answer`;
  const estimate = `${plural(calls.length, "request")} to ${model}, about ${formatCount(inputTokens)} tokens, ${price}.`;
  const heldBack = new Set([...details, ...messagesOf({ notes: heldBackNotes(screen) })]);
  const paragraphs = [
    `Dry run: nothing was sent. This would be ${subject}.`,
    [`Estimate: ${estimate}`, caveat].filter(Boolean).join(" "),
    paths.length > 0 && ["Files to send:", ...[...new Set(paths)].map((path) => `  ${oneLine(path)}`)].join("\n"),
    followUp && `What led to ${followUp.responseId} is sent again, with any files, and is in the estimate.`,
    [...heldBack].join("\n"),
  ];
  const text = paragraphs.filter(Boolean).join("\n\n");
  const data = {
    provider: "local",
    text,
    estimate: { model, requests: calls.length, inputTokens, dollars },
    masked: screen.masked,
  };
  return { text, data, gaps: [] };
}
