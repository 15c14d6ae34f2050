// What the `check` command tries on each route. To check another capability, add it to ROUTE_CHECKS.
import type { Content } from "../../../core/events.ts";
import { jsonIn } from "../../../core/json.ts";
import type { RequestPart } from "../../../core/media.ts";
import { WEEK_MS } from "../../../core/time.ts";
import type { Answer, ToolRequest } from "../../../core/tool-request.ts";
import { pdfOf, RED_SQUARE, writeTone } from "./samples.ts";

type Request = Omit<ToolRequest, "model">;

export interface RouteCheck {
  name: string;
  /** The other routes cannot do this, or do nothing for it that their other checks leave untried. */
  isApiOnly?: boolean;
  /** About how many Google searches it runs, which cost more than its tokens. */
  searches?: number;
  /** About how many tokens its files take, where that is more than a few hundred. */
  fileTokens?: number;
  /** What the user should know before agreeing to it. */
  notice?: string;
  /** `word` is new each time, so only a model that got the request can repeat it. `folder` is removed afterwards. */
  request(word: string, folder: string): Request | Promise<Request>;
  /** What is wrong with the answer, if anything. This goes into the report, so it must quote nothing. */
  faultIn(answer: Answer, word: string): string | undefined;
}

const WRONG = "the answer was wrong";
const WHICH_SOUND = "Is this recording speech, birdsong, a tone or silence? Reply with one word.";
/** Long enough to pass MAX_INLINE_BYTES. */
const UPLOAD_SECONDS = 220;
/** The first video on YouTube: 19 seconds in front of some elephants. */
const VIDEO = "https://www.youtube.com/watch?v=jNQXAC9IVRw";

const text = (text: string): Content => ({ type: "text", text });
const ask = (question: string, ...files: RequestPart[]): Request => ({
  kind: "answer",
  content: [text(question), ...files],
});

export const lacksWord = (answer: { text: string }, word: string): string | undefined =>
  answer.text.toLowerCase().includes(word) ? undefined : WRONG;

function lacksSources({ groundings, searches }: Answer): string | undefined {
  if (groundings.some(({ sources }) => sources.length > 0)) return undefined;
  return searches > 0 ? "a search ran, but no source could be read" : "no search ran";
}

export const ROUTE_CHECKS: RouteCheck[] = [
  { name: "answer", request: (word) => ask(`Reply with this word only: ${word}`), faultIn: lacksWord },
  {
    name: "search",
    searches: 2,
    request: () => ({ kind: "search", content: [text("What is the latest LTS release of Node.js?")] }),
    faultIn: lacksSources,
  },
  {
    name: "image",
    request: () => ask("Name the colour of this image in one word.", RED_SQUARE),
    faultIn: (answer) => lacksWord(answer, "red"),
  },
  {
    name: "PDF",
    request(word) {
      const data = pdfOf(word).toString("base64");
      return ask("Reply with the one word in this file.", { type: "image", mimeType: "application/pdf", data });
    },
    faultIn: lacksWord,
  },
  {
    name: "audio",
    request: async (_word, folder) => ask(WHICH_SOUND, await writeTone(folder, 2)),
    faultIn: (answer) => lacksWord(answer, "tone"),
  },
  {
    name: "recent search",
    isApiOnly: true,
    searches: 2,
    request: () => ({
      kind: "search",
      content: [text("Name one piece of science news from the past week.")],
      publishedAfter: Date.now() - WEEK_MS,
    }),
    faultIn: lacksSources,
  },
  {
    name: "JSON",
    isApiOnly: true,
    // Only the schema names the field, so a right answer shows that Google applied it.
    request: (word) => ({
      ...ask(`Reply with this word: ${word}`),
      thinking: "low",
      responseSchema: { type: "object", properties: { echo: { type: "string" } }, required: ["echo"] },
    }),
    faultIn: ({ text }, word) => (JSON.stringify(jsonIn(text)) === JSON.stringify({ echo: word }) ? undefined : WRONG),
  },
  {
    name: "address",
    isApiOnly: true,
    request: () => ({ ...ask("What is the heading of https://example.com/ ?"), needsUrlContext: true }),
    faultIn: ({ retrievals = [] }) =>
      retrievals.some(({ status }) => status === "success") ? undefined : "Google did not retrieve the page",
  },
  {
    name: "YouTube",
    isApiOnly: true,
    fileTokens: 6000,
    request: () => ask("Which animals are in this video? Reply with one word.", { type: "youtube", url: VIDEO }),
    faultIn: (answer) => lacksWord(answer, "elephant"),
  },
  {
    name: "upload",
    isApiOnly: true,
    fileTokens: 7000,
    notice: "On an API key, one check uploads a 21 MB test tone, which Google keeps for two days.",
    request: async (_word, folder) => ask(WHICH_SOUND, await writeTone(folder, UPLOAD_SECONDS)),
    faultIn: (answer) => lacksWord(answer, "tone"),
  },
];
