import { extname } from "node:path";
import type { Report } from "../../archive/report.ts";
import { ArgumentError, refuseUnused } from "../../core/arguments.ts";
import type { RequestPart } from "../../core/media.ts";
import { WEEK_MS } from "../../core/time.ts";
import { notesOf } from "../../core/warning.ts";
import { mediaTypeNamedBy } from "../../documents/media-type.ts";
import { reuseOrRun } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { dryRunWithFiles } from "../../toolbox/dry-run.ts";
import { complete, PROVIDER, promptOf, toolsModel } from "../../toolbox/gemini.ts";
import { cacheInputOf, type FileMaterial, nothingToSend, readMaterial, withFiles } from "../../toolbox/material.ts";
import { leftOutGaps } from "../../toolbox/screening.ts";
import type { InputFile } from "../../workspace/files/file.ts";
import { decodeImage } from "./pasted-image.ts";
import { type Arguments, NAME } from "./schema.ts";

const EXAMPLE = { paths: ["README.md"] };
const FILE_INSTRUCTION = "Say what these files contain, and what in them matters most.";
const CHANGE_INSTRUCTION = "Say what this change does, and what in it matters most.";
const MODES = {
  caption: "Describe the image in a sentence or two.",
  objects: "List the objects in the image, and where each one is.",
  ocr: "Transcribe all the text in the image exactly, keeping its layout.",
  detailed: "Describe the image in detail, including any text in it.",
};

const isImage = ({ mimeType }: InputFile): boolean => mimeType.startsWith("image/");
const isRecording = ({ mimeType }: InputFile): boolean => /^(audio|video)\//.test(mimeType);

export async function analyze(call: Call, args: Arguments): Promise<Report> {
  const namesNothing = !args.paths?.length && !args.git && !args.imageDataBase64;
  if (args.explore ?? (namesNothing && call.followUp?.explored)) {
    return (await import("./explore.ts")).analyzeByExploring(call, args);
  }
  const pasted = args.imageDataBase64 ? [decodeImage(args.imageDataBase64)] : [];
  const material = await readSelected(call, args);
  if (!material && pasted.length === 0 && !(call.followUp && args.instructions)) {
    throw new ArgumentError("paths, git or imageDataBase64", "is required", EXAMPLE);
  }
  if (material?.content.length === 0 && pasted.length === 0) return nothingToSend(material);

  const files = [...(material?.files ?? []), ...pasted];
  const leftOut = material?.leftOut ?? [];
  const hasMedia = files.some(({ content }) => content);
  if (!material) refuseUnused(args, ["cwd"], "without paths or git", EXAMPLE);
  if (!hasMedia) refuseUnused(args, ["mode"], "without an image, a PDF or a recording", EXAMPLE);
  if (!files.some(isRecording)) refuseUnused(args, ["start", "end"], "without a recording", EXAMPLE);
  const defaultMode = files.every(isImage) && !args.instructions ? "caption" : undefined;
  const mode = hasMedia ? (args.mode ?? defaultMode) : undefined;
  const question = promptOf(mode && MODES[mode], args.instructions);
  const prompt = promptOf(
    question || (material?.change ? CHANGE_INSTRUCTION : FILE_INSTRUCTION),
    files.length > 1 && "Name the file behind each statement.",
    ...new Set(files.map(({ instruction }) => instruction)),
  );
  const attachments: RequestPart[] = pasted.flatMap(({ content = [] }) => content);
  if (args.dryRun)
    return dryRunWithFiles(call, "one question", [{ type: "text", text: prompt }, ...attachments], material);
  const model = toolsModel(call.settings);
  const request = {
    tool: NAME,
    subject: [args.git, ...(material?.selection.paths ?? []), args.instructions].filter(Boolean).join(" ") || prompt,
    options: model,
    input: [prompt, cacheInputOf(material), attachments],
    cacheMs: WEEK_MS,
    flags: args,
    gaps: leftOutGaps(leftOut),
  };
  const report = await reuseOrRun(call, request, async () => {
    const reply = await complete(call, prompt, { material, attachments });
    const { text } = reply;
    return { text, data: { provider: PROVIDER, model, mode, text }, gaps: [], answers: [reply] };
  });
  const notes = [...notesOf("source", ...files.map(misnamedWarning)), ...(report.notes ?? [])];
  return withFiles({ ...report, notes, isPlainText: mode === "ocr" }, { files, leftOut });
}

async function readSelected(call: Call, args: Arguments): Promise<FileMaterial | undefined> {
  const { git, cwd, start, end } = args;
  const paths = [...new Set(args.paths)];
  const range = start || end ? { start, end } : undefined;
  return paths.length > 0 || git ? readMaterial(call, { paths, git, cwd, range }) : undefined;
}

/** A file's first bytes decide how it is sent, whatever its name says. */
function misnamedWarning(file: InputFile): string | undefined {
  const { path, mimeType } = file;
  const isInline = isImage(file) || mimeType === "application/pdf";
  const isMisnamed = isInline && extname(path) && mimeType !== mediaTypeNamedBy(path);
  return isMisnamed ? `${path} was sent as ${mimeType}, which is what it holds.` : undefined;
}
