// Offered tools, and the steps taken with them, as the API takes them.
import type { Content, FunctionCallingConfigMode, GenerateContentConfig, Part } from "@google/genai";
import type { AnsweredStep, Step, ToolOffer } from "../../core/tool-offer.ts";

export function configOfOffer({ instructions, tools, isClosed }: ToolOffer): GenerateContentConfig {
  const functionDeclarations = tools.map(({ parameters, ...tool }) => ({ ...tool, parametersJsonSchema: parameters }));
  return {
    systemInstruction: instructions,
    tools: [{ functionDeclarations }],
    ...(isClosed && { toolConfig: { functionCallingConfig: { mode: "NONE" as FunctionCallingConfigMode } } }),
  };
}

export const contentsOfSteps = (steps: AnsweredStep[]): Content[] =>
  steps.flatMap(({ parts, calls, results }) => {
    const responses = results.map(({ text, isError }, index): Part => {
      const { id, name } = calls[index] ?? {};
      return { functionResponse: { id, name, response: { [isError ? "error" : "output"]: text.toWellFormed() } } };
    });
    return [
      { role: "model", parts },
      { role: "user", parts: responses },
    ];
  });

/** The step that a reply's parts make, if they call anything. */
export function stepOf(parts: Part[]): Step | undefined {
  const calls = parts.flatMap(({ functionCall: call }) =>
    call ? { id: call.id, name: call.name ?? "", args: call.args ?? {} } : [],
  );
  // A stream ends with an empty text, which Google refuses in a request unless it carries a signature.
  const kept = parts.filter(({ text, thoughtSignature }) => text !== "" || thoughtSignature);
  return calls.length > 0 ? { parts: kept, calls } : undefined;
}
