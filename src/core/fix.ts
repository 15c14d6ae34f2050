/** What the user can do about a failure: run one of the admin commands, or change a setting. */
export type Fix = ({ command: string } | { setting: string; value: string }) & {
  /** The words before the command, where "Run" is not enough. */
  lead?: string;
};

/** A fix as the command that one host's user would type. */
export type CommandFor = (fix: Fix) => string;

/** The package's own command, which serves every host that has no commands of its own. */
export const shellCommandFor: CommandFor = (fix) =>
  `pi-gemini ${"command" in fix ? fix.command : `config set ${fix.setting} ${fix.value}`}`;

/** The message, and after it the fix in the host's words. */
export const withFix = ({ message, fix }: { message: string; fix?: Fix }, commandFor: CommandFor): string =>
  fix ? `${message} ${fix.lead ?? "Run"} ${commandFor(fix)}.` : message;
