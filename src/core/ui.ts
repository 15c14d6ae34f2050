/** The questions that a host can put to its user. All are absent when there is nobody to ask. */
export interface Questions {
  /**
   * `false` is a person's own no. Any other refusal is `undefined`, since a headless client refuses by itself.
   * Enter alone is a no, unless a yes `isHarmless`: it sends, spends and deletes nothing.
   */
  confirm?(title: string, message: string, options?: { isHarmless: boolean }): Promise<boolean | undefined>;
  /** `bareYes` is the option that a yes stands for, from a client that can answer only yes or no. */
  choose?(title: string, options: string[], bareYes?: string): Promise<string | undefined>;
  input?(title: string, options?: { isSecret: boolean }): Promise<string | undefined>;
}

/** All that a command needs to talk to its user. Each host supplies one. */
export interface Ui extends Questions {
  /** Tells the user something before the command has ended. */
  say(text: string): void;
  /** Shows `message` while `work` runs. If the user gives up, its signal aborts and this rejects. */
  wait<T>(message: string, work: (signal?: AbortSignal) => Promise<T>): Promise<T>;
  /** Leaves the terminal to `work`, which runs an interactive program. Absent where there is no terminal. */
  lendTerminal?(work: () => Promise<void>): Promise<void>;
}
