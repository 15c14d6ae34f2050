import { reuseOrRun } from "../../archive/cache.ts";
import { ArgumentError, clamp, countUpTo20, formatCount, required } from "../../core/arguments.ts";
import { plural } from "../../core/text.ts";
import { WEEK_MS } from "../../core/time.ts";
import type { Call, Report } from "../../toolbox/call.ts";
import { complete, PROVIDER, promptOf, quoted, toolsModel } from "../../toolbox/gemini.ts";
import { cacheInputOf, filesData, type Material, nothingToSend, readMaterial } from "../../toolbox/material.ts";
import { withinOutputLimit } from "../../toolbox/output-limit.ts";
import { leftOutNotes } from "../../toolbox/screening.ts";
import { webUrl } from "../../web/links.ts";
import { planReview } from "../review/plan.ts";
import { checkSchema } from "./json-schema.ts";
import { type AskData, commonParts, type Plan } from "./plan.ts";
import { type Arguments, NAME } from "./schema.ts";
import { completeJson } from "./structured.ts";
import { EXAMPLES } from "./tasks.ts";
import { translate } from "./translate.ts";

const STYLES = {
  paragraph: "Write prose.",
  bullets: "Write bullet points.",
  executive: "Write an executive summary: the conclusion first, then risks and decisions.",
};

export async function ask(call: Call, args: Arguments): Promise<Report<AskData>> {
  const plan = await planTask(call, args);
  const { subject, prompt, material, otherInput, warnings = [], isPlainText, run, faultsOf } = plan;
  if (material && plan.isEmpty) return nothingToSend(material);
  const model = toolsModel(call.settings);
  const request = {
    tool: NAME,
    subject,
    options: [args.task, model],
    input: [prompt, cacheInputOf(material), otherInput, warnings],
    cacheMs: (args.useCache ?? args.task !== "prompt") ? WEEK_MS : 0,
    flags: args,
  };
  let report: Report<AskData> = await reuseOrRun(call, request, async () => {
    const data = run ? await run(call) : { text: await complete(call, prompt, { material }) };
    const faults = faultsOf?.(data) ?? [];
    return {
      text: data.text,
      data: { provider: PROVIDER, model, task: args.task, ...data },
      warnings: [...warnings, ...faults],
      partial: faults.length > 0,
    };
  });
  if (plan.returnsSourceText) report = withSecretsRestored(call, report);
  if (!material) return { ...report, isPlainText };
  const notes = [...leftOutNotes(material.leftOut), ...(report.warnings ?? [])];
  return { ...report, data: { ...report.data, ...filesData(material) }, warnings: notes, isPlainText };
}

/** The stored result keeps its masks, so a reused one is restored in the same way. */
function withSecretsRestored({ screen }: Call, report: Report<AskData>): Report<AskData> {
  const data = screen.restore(report.data);
  const text = screen.restore(report.text);
  if (text === report.text) return report;
  // A value may need escaping in JSON, where its mask did not.
  return { ...report, data, text: "extracted" in data ? jsonText(data.extracted) : text, cannotBePaged: true };
}

/** Indentation must not be the reason that JSON is cut. */
function jsonText(value: unknown): string {
  const indented = JSON.stringify(value, null, 2);
  return withinOutputLimit(indented) === indented ? indented : JSON.stringify(value);
}

async function planTask(call: Call, args: Arguments): Promise<Plan> {
  const planners = { prompt: planPrompt, extract, summarize, translate, code_review: planReview };
  try {
    return await planners[args.task](args, call);
  } catch (error) {
    // The errors about files have examples of their own, which say more.
    const isAboutFiles = args.task === "code_review" || args.paths?.length;
    throw error instanceof ArgumentError && !isAboutFiles ? error.withExample(EXAMPLES[args.task]) : error;
  }
}

const readPaths = async (call: Call, { paths = [] }: Arguments): Promise<Material | undefined> =>
  paths.length > 0 ? readMaterial(call, { paths }) : undefined;

async function planPrompt(args: Arguments, call: Call): Promise<Plan> {
  const { content, schema } = args;
  const question = required("prompt", args.prompt?.trim() ? args.prompt : content, "Explain SQLite's WAL mode.");
  const prompt = promptOf(
    question,
    ...commonParts(args),
    content && content !== question && quoted("Content", content),
  );
  const material = await readPaths(call, args);
  const plan = { subject: question, prompt, material, isEmpty: material?.content.length === 0 };
  return schema && Object.keys(schema).length > 0 ? withJsonAnswer(plan, schema) : plan;
}

async function extract(args: Arguments, call: Call): Promise<Plan> {
  const { content } = args;
  const material = await readPaths(call, args);
  if (!material && !call.followUp) required("content", content, "Ada Lovelace, born 1815.");
  const instruction = args.prompt || "Extract the data from this content. Invent nothing.";
  const prompt = promptOf(instruction, ...commonParts(args), content && quoted("Content", content));
  const subject = ["extract", args.prompt, ...(args.paths ?? []), content].filter(Boolean).join(" ");
  return withJsonAnswer(
    { subject, prompt, material, isEmpty: material?.content.length === 0 && !content },
    args.schema,
  );
}

function withJsonAnswer(plan: Plan, schema: unknown): Plan {
  checkSchema(schema);
  return {
    ...plan,
    otherInput: schema,
    isPlainText: true,
    returnsSourceText: true,
    async run(call) {
      const extracted = await completeJson(call, plan.prompt, schema, "GEMINI_EXTRACT_SCHEMA_MISMATCH", plan.material);
      return { text: jsonText(extracted), extracted };
    },
  };
}

async function summarize(args: Arguments, call: Call): Promise<Plan> {
  const sentences = countUpTo20("sentenceCount", args.sentenceCount);
  const bullets = countUpTo20("bulletCount", args.bulletCount);
  const instructions = [
    "Summarize the source, using only what it says.",
    STYLES[args.style ?? (bullets ? "bullets" : "paragraph")],
    sentences && `Use ${plural(sentences, "sentence")}.`,
    bullets && `Use ${plural(bullets, "bullet")}.`,
    args.audience && `The audience: ${args.audience}.`,
  ];
  const request = promptOf(instructions.filter(Boolean).join(" "), args.prompt, ...commonParts(args));
  const material = await readPaths(call, args);
  if (material) {
    const subject = `summarize ${material.selection.paths.join(" ")}`;
    return { subject, prompt: request, material, isEmpty: material.content.length === 0 };
  }
  const limit = clamp(1000, Infinity, args.maxSourceCharacters ?? Infinity);
  const source = await sourceToSummarize(args, call);
  const title = args.title ?? source.title;
  const text = source.text.slice(0, limit).toWellFormed();
  const cut = `Only the first ${formatCount(limit)} of ${formatCount(source.text.length)} characters were summarized.`;
  return {
    subject: `summarize ${title ?? ""} ${args.url ?? text}`,
    prompt: promptOf(request, quoted("Source", promptOf(title, text))),
    warnings: [source.text.length > limit ? cut : [], source.note ?? []].flat(),
  };
}

async function sourceToSummarize(
  { content, url }: Arguments,
  call: Call,
): Promise<{ title?: string; text: string; note?: string }> {
  const example = { url: "https://example.com/article" };
  if (!content?.trim() === !url) throw new ArgumentError("content or url", "is required, but not both", example);
  if (!url) return { text: content ?? "" };
  if (!webUrl(url)) throw new ArgumentError("url", "must be an http or https address", example);
  call.progress("Fetching the page");
  const { readPage } = await import("../../web/page.ts");
  const { title, markdown, note } = await readPage(call, url);
  return call.screen.mask({ title, text: markdown, note }, "the page");
}
