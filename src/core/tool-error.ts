import type { Fix } from "./fix.ts";

export type Phase = "input_validation" | "permission" | "fetch" | "provider" | "response_validation" | "storage";

/** A failure with a code that callers can rely on. */
export class ToolError extends Error {
  readonly code: string;
  readonly phase: Phase;
  readonly fix?: Fix;

  constructor(code: string, phase: Phase, message: string, fix?: Fix) {
    super(message);
    this.code = code;
    this.phase = phase;
    this.fix = fix;
  }
}
