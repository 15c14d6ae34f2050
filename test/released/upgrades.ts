// What a release promised and a later one changed on purpose. Each needs its step under "Upgrading" in the changelog.
export const UPGRADES: { changes: RegExp; step: string }[] = [
  { changes: /^providers\.gemini-acp\.chat\.deniedPaths$/, step: "`deniedPaths` adds to the default list" },
  { changes: /^providers\.gemini-acp\.permissionPolicy$/, step: "`permissions tools` takes only `filesystemRead`" },
  { changes: /^cooldown:/, step: "A cooldown that 0.1 stored is not kept" },
  { changes: /^\/gemini-config clear-rests/, step: "`clear-rests` is gone" },
  {
    changes: /^gemini_(search|cli_search|research|ask|results|read) \(invalid\) (details|structured)/,
    step: "arguments that do not fit a tool's schema",
  },
  { changes: /^gemini_status .*\.data\.runtime\b/, step: "`gemini_status` has no `runtime.searchPrewarm`" },
  {
    changes: /^gemini_(research\.hydrationMode|(search|research)\.bypassRecall)\b/,
    step: "`hydrationMode` and `bypassRecall` are gone",
  },
  {
    changes: /^gemini_(ask\.text|analyze\.(imagePath|kind|mimeType)|results\.bypassCache)\b/,
    step: "`text` and `imagePath` are read as",
  },
  {
    changes: /^gemini_ask \(code_review\) \w+\.status: "ok"/,
    step: "A partial result has the status `needs_attention`",
  },
];

/** Takes a setting's key, a variable, or a line of a surface.json. */
export const isStillPromised = (fact: string): boolean => !UPGRADES.some(({ changes }) => changes.test(fact));
