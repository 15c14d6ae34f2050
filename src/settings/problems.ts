import type { SettingsStore } from "../core/settings.ts";

/** Returns a function that warns of each problem in the settings that was not there at its last call. */
export function problemReporter(settings: SettingsStore, warn: (text: string) => void): () => void {
  let reported: string[] = [];
  return () => {
    const { problems } = settings;
    for (const problem of problems) if (!reported.includes(problem)) warn(`pi-gemini settings: ${problem}`);
    reported = problems;
  };
}
