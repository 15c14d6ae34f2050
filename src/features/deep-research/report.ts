import type { Report } from "../../archive/report.ts";
import { chartsOf, errorsOf, groundingsOf, type Interaction } from "../../backends/api/deep-research.ts";
import { domainFilter } from "../../citations/domains.ts";
import { citeAnswers, footnotes, listedSources, sourceLine } from "../../citations/sources.ts";
import { messageOf } from "../../core/failure.ts";
import { compressed } from "../../core/long-text.ts";
import { gapsOf, notesOf } from "../../core/warning.ts";
import type { Call } from "../../toolbox/call.ts";
import { resolveRedirects } from "../../web/links.ts";
import type { Job } from "./jobs.ts";

/** The state and report of a task that has ended. Google's reply is stored with it, whole, in case we have misread its shape. */
export async function reportOf(
  call: Call,
  job: Job,
  query: string,
  interaction: Interaction,
): Promise<{ state: Job["state"]; report: Report }> {
  const { status } = interaction;
  const state = status === "completed" || status === "cancelled" ? (status as Job["state"]) : "failed";
  const reply = JSON.stringify(interaction, null, 2);
  const ending = [`Google ended job ${job.id} as "${status}".`, ...errorsOf(interaction)].join(" ");
  const common = {
    origin: { route: "api" as const, model: job.agent },
    attachments: chartsOf(interaction),
    pages: { reply: compressed(reply) },
    gaps: gapsOf("failed", state === "failed" && ending),
  };
  const asItCame = (reason: string): Report => ({
    ...common,
    text: reply,
    data: { query },
    notes: notesOf("route", `${reason} This is Google's reply as it came.`),
    isPlainText: true,
  });
  try {
    const cited = await citedReport(call, query, interaction);
    if (cited.text) {
      const gaps = gapsOf("cut-off", state !== "completed" && `${ending} This is what it had written.`);
      return { state, report: { ...common, ...cited, gaps } };
    }
    const report =
      state === "completed" ? asItCame("No report was found in it.") : { ...common, text: ending, data: { query } };
    return { state, report };
  } catch (error) {
    call.signal?.throwIfAborted();
    return { state, report: asItCame(`The report could not be read (${messageOf(error)}).`) };
  }
}

async function citedReport(call: Call, query: string, interaction: Interaction) {
  const groundings = groundingsOf(interaction);
  const targets = await resolveRedirects(
    call,
    groundings.flatMap(({ sources }) => sources),
  );
  const options = { maxResults: Number.POSITIVE_INFINITY, domains: domainFilter(), targets };
  const sourced = citeAnswers([{ query, answer: { text: "", groundings, searches: 1 } }], options);
  const { text, sources, citations, unverifiedLinks, warnings } = sourced;
  const list = sources.length > 0 && ["Sources:", ...listedSources(sourced).map(sourceLine)].join("\n");
  const references = [list, ...footnotes({ ...sourced, searches: 0 })].filter(Boolean).join("\n\n");
  return {
    text,
    references,
    notes: notesOf("source", ...warnings),
    data: { query, answer: text, sources, citations, unverifiedLinks },
  };
}
