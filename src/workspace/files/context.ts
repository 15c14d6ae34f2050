import type { Runtime } from "../../runtime/runtime.ts";
import type { Screen } from "../screen/screen.ts";

/** What it takes to read a user's files for Gemini. */
export interface FileContext {
  runtime: Runtime;
  /** The project folder. */
  cwd: string;
  /** More folders that count as the project. */
  otherRoots?: string[];
  screen: Screen;
  signal?: AbortSignal;
  progress(text: string): void;
  /** Whether local files may be sent to Gemini. It may ask the user. */
  mayRead(paths: string[]): Promise<boolean>;
  /** Whether these paths outside the project may be sent too. It asks the user every time. */
  mayReadOutside(paths: string[]): Promise<boolean>;
}
