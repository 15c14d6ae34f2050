import { extname } from "node:path";
import { reuseOrRun } from "../../archive/cache.ts";
import { ArgumentError } from "../../core/arguments.ts";
import type { RequestPart } from "../../core/media.ts";
import { WEEK_MS } from "../../core/time.ts";
import { mediaTypeNamedBy } from "../../documents/media-type.ts";
import type { Call, Report } from "../../toolbox/call.ts";
import { complete, PROVIDER, promptOf, toolsModel } from "../../toolbox/gemini.ts";
import { cacheInputOf, filesData, type Material, nothingToSend, readMaterial } from "../../toolbox/material.ts";
import { leftOutNotes } from "../../toolbox/screening.ts";
import { fileRefusal, type InputFile } from "../../workspace/files/file.ts";
import { decodeImage } from "./pasted-image.ts";
import { type Arguments, NAME } from "./schema.ts";

const FILE_INSTRUCTION = "Say what these files contain, and what in them matters most.";
const CHANGE_INSTRUCTION = "Say what this change does, and what in it matters most.";
const MODES = {
  caption: "Describe the image in a sentence or two.",
  objects: "List the objects in the image, and where each one is.",
  ocr: "Transcribe all the text in the image exactly, keeping its layout.",
  detailed: "Describe the image in detail, including any text in it.",
};

const isImage = ({ mimeType }: InputFile): boolean => mimeType.startsWith("image/");

export async function analyze(call: Call, args: Arguments): Promise<Report> {
  const pasted = args.imageDataBase64 ? [decodeImage(args.imageDataBase64, args.mimeType)] : [];
  const material = await readSelected(call, args);
  if (!material && pasted.length === 0 && !(call.followUp && args.instructions)) {
    throw new ArgumentError("paths, git or imageDataBase64", "is required", { paths: ["README.md"] });
  }
  if (material?.content.length === 0 && pasted.length === 0) return nothingToSend(material);

  const files = [...(material?.files ?? []), ...pasted];
  const leftOut = material?.leftOut ?? [];
  const warnings = [
    ...leftOutNotes(leftOut),
    ...typeWarnings(files, args),
    ...files.flatMap(({ warning }) => warning ?? []),
  ];
  const defaultMode = files.every(isImage) && !args.instructions ? "caption" : undefined;
  const mode = files.some(({ content }) => content) ? (args.mode ?? defaultMode) : undefined;
  const question = promptOf(mode && MODES[mode], args.instructions);
  const prompt = promptOf(
    question || (material?.change ? CHANGE_INSTRUCTION : FILE_INSTRUCTION),
    files.length > 1 && "Name the file behind each statement.",
    ...new Set(files.map(({ instruction }) => instruction)),
  );
  const attachments: RequestPart[] = pasted.flatMap(({ content = [] }) => content);
  const model = toolsModel(call.settings);
  const request = {
    tool: NAME,
    subject: [args.git, ...(material?.selection.paths ?? []), args.instructions].filter(Boolean).join(" ") || prompt,
    options: model,
    input: [prompt, cacheInputOf(material), attachments],
    cacheMs: WEEK_MS,
    flags: args,
  };
  const report = await reuseOrRun(call, request, async () => {
    const text = await complete(call, prompt, { material, attachments });
    return { text, data: { provider: PROVIDER, model, mode, text } };
  });
  // A reused answer is for the same text, but other files may have been left out this time.
  const data = { ...report.data, ...filesData({ files, leftOut }) };
  return { ...report, data, warnings: [...warnings, ...(report.warnings ?? [])], isPlainText: mode === "ocr" };
}

async function readSelected(call: Call, args: Arguments): Promise<Material | undefined> {
  const { imagePath, git } = args;
  const paths = [...new Set([...(args.paths ?? []), imagePath ?? ""])].filter((path) => path.trim());
  if (paths.length === 0 && !git) return undefined;
  const material = await readMaterial(call, { paths, git, cwd: args.cwd }, () => ({
    start: args.start,
    end: args.end,
  }));
  const notImage = material.files.find((file) => file.path === imagePath && !isImage(file));
  if (notImage)
    throw fileRefusal(notImage.path, "is not a PNG, JPEG, WebP, HEIC or GIF image. Pass it in paths instead.");
  return material;
}

/** A file's first bytes decide how it is sent. These say where that goes against its name or the caller's `kind`. */
function typeWarnings(files: InputFile[], { kind }: Arguments): string[] {
  return files.flatMap((file) => {
    const { path, mimeType } = file;
    if (kind === "image" && !isImage(file)) return `kind is "image", but ${path} was sent as ${mimeType}.`;
    const isInline = isImage(file) || mimeType === "application/pdf";
    const isMisnamed = isInline && extname(path) && mimeType !== mediaTypeNamedBy(path);
    return isMisnamed ? `${path} was sent as ${mimeType}, which is what it holds.` : [];
  });
}
