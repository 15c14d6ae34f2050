export type Phase = "input_validation" | "permission" | "fetch" | "provider" | "response_validation" | "storage";

/** A failure with a code that callers can rely on. */
export class ToolError extends Error {
  readonly code: string;
  readonly phase: Phase;

  constructor(code: string, phase: Phase, message: string) {
    super(message);
    this.code = code;
    this.phase = phase;
  }
}
