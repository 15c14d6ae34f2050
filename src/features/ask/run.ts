import type { Report } from "../../archive/report.ts";
import { ArgumentError, asksForSomething, countUpTo20, refuseUnused, required } from "../../core/arguments.ts";
import { clamp, formatCount } from "../../core/numbers.ts";
import { plural } from "../../core/text.ts";
import { WEEK_MS } from "../../core/time.ts";
import { messagesOf, notesOf } from "../../core/warning.ts";
import { reuseOrRun } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { dryRunWithFiles } from "../../toolbox/dry-run.ts";
import { complete, PROVIDER, promptOf, quoted, toolsModel } from "../../toolbox/gemini.ts";
import { cacheInputOf, type FileMaterial, nothingToSend, readMaterial, withFiles } from "../../toolbox/material.ts";
import { bytesShown, withinOutputLimit } from "../../toolbox/output-limit.ts";
import { leftOutGaps } from "../../toolbox/screening.ts";
import { completeJson } from "../../toolbox/structured.ts";
import { webUrl } from "../../web/links.ts";
import { checkSchema } from "./check-schema.ts";
import { type AskData, commonParts, type TaskAnswer, type TaskPlan } from "./plan.ts";
import { type Arguments, NAME } from "./schema.ts";
import { EXAMPLES, type Task, taskOf } from "./tasks.ts";
import { translate } from "./translate.ts";

const STYLES = {
  paragraph: "Write prose.",
  bullets: "Write bullet points.",
  executive: "Write an executive summary: the conclusion first, then risks and decisions.",
};

const STILL_MASKED =
  "This answer is too long to return at once, so each secret in it is still a word that starts with MASKED_. Put the original values back, or send the text in smaller parts.";

export async function ask(call: Call, args: Arguments): Promise<Report<AskData>> {
  const task = taskOf(args);
  if (task === "code_review") return (await import("./code-review.ts")).codeReview(call, args);
  const plan = await planTask(call, task, args);
  const { subject, prompt, material, otherInput, notes = [], isPlainText } = plan;
  if (material && plan.isEmpty) return nothingToSend(material);
  if (args.dryRun) return previewOf(call, task, plan);
  const model = toolsModel(call.settings);
  const request = {
    tool: NAME,
    subject,
    options: [task, model],
    input: [prompt, cacheInputOf(material), otherInput, messagesOf({ notes })],
    cacheMs: (args.useCache ?? task !== "prompt") ? WEEK_MS : 0,
    flags: args,
    gaps: leftOutGaps(material?.leftOut ?? []),
  };
  const masked: Report<AskData> = await reuseOrRun(call, request, async () => {
    const { data, reply, gaps } = await (plan.run?.(call) ?? answerInProse(call, plan));
    return { text: data.text, data: { provider: PROVIDER, model, task, ...data }, gaps, notes, answers: [reply] };
  });
  const report = { ...(plan.returnsSourceText ? withSecretsRestored(call, masked) : masked), isPlainText };
  return material ? withFiles(report, material) : report;
}

function previewOf(call: Call, task: Task, { prompt, material }: TaskPlan): Promise<Report<AskData>> {
  const subject = `the task "${task}", with a prompt of ${formatCount(prompt.length)} characters`;
  return dryRunWithFiles(call, subject, [{ type: "text", text: prompt }], material);
}

async function answerInProse(call: Call, { prompt, material }: TaskPlan): Promise<TaskAnswer> {
  const reply = await complete(call, prompt, { material });
  return { data: { text: reply.text }, reply, gaps: [] };
}

/** The stored result keeps its masks, so a reused one is restored in the same way. */
function withSecretsRestored({ screen, maxResultBytes = Infinity }: Call, report: Report<AskData>): Report<AskData> {
  const data = screen.restore(report.data);
  const text = screen.restore(report.text);
  if (text === report.text) return report;
  // The rest of the cap is for notes and the footer.
  if (bytesShown(text) > 0.8 * maxResultBytes)
    return { ...report, notes: [...(report.notes ?? []), ...notesOf("masked", STILL_MASKED)] };
  // A value may need escaping in JSON, where its mask did not.
  return { ...report, data, text: "extracted" in data ? jsonText(data.extracted) : text, cannotBePaged: true };
}

/** Indentation must not be the reason that JSON is cut. */
function jsonText(value: unknown): string {
  const indented = JSON.stringify(value, null, 2);
  return withinOutputLimit(indented) === indented ? indented : JSON.stringify(value);
}

async function planTask(call: Call, task: Exclude<Task, "code_review">, args: Arguments): Promise<TaskPlan> {
  const planners = { prompt: planPrompt, extract, summarize, translate };
  try {
    return await planners[task](args, call);
  } catch (error) {
    // The errors about files have examples of their own, which say more.
    const isAboutFiles = args.paths?.length;
    throw error instanceof ArgumentError && !isAboutFiles ? error.withExample(EXAMPLES[task]) : error;
  }
}

const readPaths = async (call: Call, { paths = [] }: Arguments): Promise<FileMaterial | undefined> =>
  paths.length > 0 ? readMaterial(call, { paths }) : undefined;

async function readUrl(
  call: Call,
  { url }: Arguments,
): Promise<{ title?: string; text: string; note?: string } | undefined> {
  if (!url) return undefined;
  if (!webUrl(url)) throw new ArgumentError("url", "must be an http or https address", { url: "https://example.com" });
  call.progress("Fetching the page");
  const { readPage } = await import("../../web/page.ts");
  const { title, markdown, note } = await readPage(call, url);
  return call.screen.mask({ title, text: markdown, note }, "the page");
}

/** An instruction, with whatever the call gives it to work on. */
async function planOver(
  call: Call,
  args: Arguments,
  instruction: string,
  content?: string,
): Promise<Omit<TaskPlan, "subject">> {
  const material = await readPaths(call, args);
  const page = await readUrl(call, args);
  const prompt = promptOf(
    instruction,
    ...commonParts(args),
    content && quoted("Content", content),
    page && quoted("Page", promptOf(page.title, page.text)),
  );
  const isEmpty = material?.content.length === 0 && !content && !page;
  return { prompt, material, isEmpty, notes: notesOf("source", page?.note) };
}

async function planPrompt(args: Arguments, call: Call): Promise<TaskPlan> {
  const { content, schema } = args;
  const question = required("prompt", args.prompt?.trim() ? args.prompt : content, "Explain SQLite's WAL mode.");
  const plan = {
    subject: question,
    ...(await planOver(call, args, question, content === question ? undefined : content)),
  };
  return asksForSomething(schema) ? withJsonAnswer(plan, schema) : plan;
}

async function extract(args: Arguments, call: Call): Promise<TaskPlan> {
  const { content, url, paths = [] } = args;
  if (!url && paths.length === 0 && !call.followUp) required("content", content, "Ada Lovelace, born 1815.");
  const instruction = args.prompt || "Extract the data from this content. Invent nothing.";
  const subject = ["extract", args.prompt, url, ...paths, content].filter(Boolean).join(" ");
  return withJsonAnswer({ subject, ...(await planOver(call, args, instruction, content)) }, args.schema);
}

function withJsonAnswer(plan: TaskPlan, schema: unknown): TaskPlan {
  checkSchema(schema);
  return {
    ...plan,
    otherInput: schema,
    isPlainText: true,
    returnsSourceText: true,
    async run(call) {
      const { value, reply } = await completeJson(
        call,
        plan.prompt,
        schema,
        "GEMINI_EXTRACT_SCHEMA_MISMATCH",
        plan.material,
      );
      return { data: { text: jsonText(value), extracted: value }, reply, gaps: [] };
    },
  };
}

async function summarize(args: Arguments, call: Call): Promise<TaskPlan> {
  const sentences = countUpTo20("sentenceCount", args.sentenceCount);
  const bullets = countUpTo20("bulletCount", args.bulletCount);
  const instructions = [
    "Summarize the source, using only what it says.",
    STYLES[args.style ?? (bullets ? "bullets" : "paragraph")],
    sentences && `Use ${plural(sentences, "sentence")}.`,
    bullets && `Use ${plural(bullets, "bullet")}.`,
  ];
  const request = promptOf(instructions.filter(Boolean).join(" "), args.prompt, ...commonParts(args));
  const { content, url, paths = [] } = args;
  if (content?.trim() ? url : !url && paths.length === 0) {
    throw new ArgumentError("content or url", "is required, but not both", EXAMPLES.summarize);
  }
  if (paths.length > 0) refuseUnused(args, ["maxSourceCharacters"], "with paths", { task: "summarize", paths });
  const material = await readPaths(call, args);
  const page = await readUrl(call, args);
  const title = args.title ?? page?.title;
  const whole = page?.text ?? content ?? "";
  const limit = clamp(1000, Infinity, args.maxSourceCharacters || Infinity);
  const text = whole.slice(0, limit).toWellFormed();
  const cut = `Only the first ${formatCount(limit)} of ${formatCount(whole.length)} characters were summarized.`;
  return {
    subject: ["summarize", title, ...paths, url ?? text].filter(Boolean).join(" "),
    prompt: promptOf(request, text ? quoted("Source", promptOf(title, text)) : title && `Its title: ${title}`),
    material,
    isEmpty: material?.content.length === 0 && !text,
    notes: notesOf("source", whole.length > limit && cut, page?.note),
  };
}
