// What the stand-in refuses, because Google does. None of this was run against Google: each wording is from public
// reports of the error, apart from the two that are marked. Vertex and Code Assist get the Gemini API's wording for a 400.
import type { ApiRequest } from "./api-request.ts";
import { accountOfToken } from "./code-assist.ts";

export interface ApiRules {
  /** The keys that exist. Without this list, any key does. */
  keys?: string[];
  /** The models of an account, by its key or token, in place of the usual ones. */
  models?: Record<string, string[]>;
  /** The size of every model's window. */
  windowTokens?: number;
}

export interface Refusal {
  code: number;
  message: string;
  details?: object[];
}

/** What a key or a Cloud project is served, with the retired ids that Google passes on to a successor. */
const SERVED_MODELS = [
  ...["3.8", "3.7", "3.6", "3.5", "2.5"].map((version) => `gemini-${version}-flash`),
  ...["3.5", "3.1", "2.5"].map((version) => `gemini-${version}-flash-lite`),
  ...["argon", "carbon", "hydrogen", "neon"].map((name) => `gemini-4-${name}`),
  ...[
    "gemini-helium",
    "gemini-flash-latest",
    "gemini-flash-lite-latest",
    "gemini-pro-latest",
    "gemini-3-flash-preview",
  ],
  ...["gemini-3.1-pro-preview", "gemini-3.1-pro-preview-customtools", "gemini-2.5-pro"],
];

const WINDOW_TOKENS = 1_048_576;
/** Older reports give 64 as the limit. */
const FUNCTION_NAME = /^[A-Za-z_][\w.:-]{0,127}$/;

function credentialRefusal({ endpoint, key, token }: ApiRequest, { keys }: ApiRules): Refusal | undefined {
  if (endpoint === "code-assist") {
    // Not confirmed for this endpoint: it is the start of what Google's APIs commonly say.
    return accountOfToken(token)
      ? undefined
      : { code: 401, message: "Request had invalid authentication credentials." };
  }
  if (!keys || keys.includes(key) || (endpoint === "vertex" && token && !key)) return undefined;
  const details = [
    { "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: "API_KEY_INVALID", domain: "googleapis.com" },
  ];
  return { code: 400, message: "API key not valid. Please pass a valid API key.", details };
}

function modelRefusal({ endpoint, key, token, model, method }: ApiRequest, rules: ApiRules): Refusal | undefined {
  const usual = endpoint === "code-assist" ? (accountOfToken(token).models ?? []) : SERVED_MODELS;
  if ((rules.models?.[key ?? token] ?? usual).includes(model)) return undefined;
  const messages = {
    "gemini-api": `models/${model} is not found for API version v1beta, or is not supported for ${method}. Call ListModels to see the list of available models and their supported methods.`,
    // Confirmed only in part: Google's names the project and location too, and ends with a link.
    vertex: `Publisher Model \`publishers/google/models/${model}\` was not found or your project does not have access to it.`,
    "code-assist": "Requested entity was not found.",
  };
  return { code: 404, message: messages[endpoint] };
}

function emptyContents({ body: { contents = [] } }: ApiRequest): string | undefined {
  if (contents.length === 0) return "* GenerateContentRequest.contents: contents is not specified\n";
  const index = contents.findIndex(({ parts }) => !parts?.length);
  if (index >= 0) return `* GenerateContentRequest.contents[${index}].parts: contents.parts must not be empty.\n`;
}

/** The levels are documented. The wording is not confirmed. */
function badThinkingLevel({ model, body }: ApiRequest): string | undefined {
  const level = body.generationConfig?.thinkingConfig?.thinkingLevel?.toUpperCase();
  const lacks = { MINIMAL: /-(3\.[78]-flash|3\.1-pro|4-)/, XHIGH: /-(3|4-argon|4-carbon)/ }[level];
  if (lacks?.test(model)) return `Thinking level ${level} is not supported for this model.`;
}

function badDeclaration({ tools }: ApiRequest): string | undefined {
  const index = tools.findIndex((name) => !FUNCTION_NAME.test(name ?? ""));
  if (index >= 0) {
    return `* GenerateContentRequest.tools[0].function_declarations[${index}].name: Invalid function name. Must start with a letter or an underscore. Must be alphameric (a-z, A-Z, 0-9), underscores (_), dots (.), colons (:), or dashes (-), with a maximum length of 128.\n`;
  }
  const repeated = tools.find((name, at) => tools.indexOf(name) !== at);
  if (repeated) return `Duplicate function declaration found: ${repeated}`;
}

function unpairedCalls({ body: { contents } }: ApiRequest): string | undefined {
  const count = (content, field: string): number => content?.parts.filter((part) => part[field]).length ?? 0;
  for (let index = 0; index <= contents.length; index++) {
    const [calls, responses] = [count(contents[index - 1], "functionCall"), count(contents[index], "functionResponse")];
    if (calls === responses) continue;
    return calls === 0
      ? "Please ensure that function response turn comes immediately after a function call turn."
      : "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.";
  }
}

/** Google checks only the current turn, which starts at the user's newest words, and only each step's first call. */
function unsignedCall({ model, body: { contents } }: ApiRequest): string | undefined {
  if (model.startsWith("gemini-2")) return undefined;
  const start = contents.findLastIndex(({ role, parts }) => role !== "model" && parts.some((part) => part.text));
  for (let index = start + 1; index < contents.length; index++) {
    const first = contents[index].parts.find((part) => part.functionCall);
    if (!first || first.thoughtSignature) continue;
    return `Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly, and missing thought_signature may lead to degraded model performance. Additional data, function call \`default_api:${first.functionCall.name}\` , position ${index + 1}. Please refer to https://ai.google.dev/gemini-api/docs/thought-signatures for more details.`;
  }
}

/** Four bytes count as a token. Inline files are left out, since Google does not count them by their size. */
function overflow({ body, bytes }: ApiRequest, { windowTokens = WINDOW_TOKENS }: ApiRules): string | undefined {
  if (bytes / 4 <= windowTokens) return undefined;
  const text = JSON.stringify(body, (field, value) => (field === "inlineData" ? undefined : value));
  const tokens = Math.ceil(Buffer.byteLength(text) / 4);
  if (tokens <= windowTokens) return undefined;
  return `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${windowTokens}).`;
}

/** The limit is documented. The wording is not confirmed. */
function tooManyAddresses({ body, prompt }: ApiRequest): string | undefined {
  const count = body.tools?.some((tool) => tool.urlContext) ? new Set(prompt.match(/https?:\/\/\S+/g)).size : 0;
  if (count > 20) return `Number of urls to lookup exceeds the limit (${count} > 20).`;
}

export function refusalOf(request: ApiRequest, rules: ApiRules = {}): Refusal | undefined {
  const generates = /^(stream)?generateContent$/i.test(request.method);
  const refusal = credentialRefusal(request, rules) ?? (generates ? modelRefusal(request, rules) : undefined);
  if (refusal || !generates) return refusal;
  for (const check of [
    emptyContents,
    badThinkingLevel,
    badDeclaration,
    unpairedCalls,
    unsignedCall,
    tooManyAddresses,
    overflow,
  ]) {
    const message = check(request, rules);
    if (message) return { code: 400, message };
  }
}
