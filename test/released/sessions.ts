const TOOLS = ["read", "bash", "edit", "write"].map((name) => ({ name, description: "", parameters: {} }));

/** The samples' system prompts are emptied. That also took the tools that Pi had recorded there, and restores from it. */
export const withPisTools = (session: string): string =>
  session.replace('"sections":{}', `"sections":{},"toolsAdded":${JSON.stringify(TOOLS)}`);
