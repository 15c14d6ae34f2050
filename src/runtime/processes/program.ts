/** The signals that ask a program to stop, with the exit codes that shells expect after them. */
const STOP_SIGNALS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

/** Runs `work` as the whole of this process, and exits with the code that it resolves to. A signal aborts `stop`. */
export async function runProgram(work: (stop: AbortSignal) => Promise<number>): Promise<void> {
  const stop = new AbortController();
  let signalCode: number | undefined;
  for (const [signal, code] of Object.entries(STOP_SIGNALS)) {
    // A repeat ends the process at once. The listener stays, since proper-lockfile ends a process that has none.
    process.on(signal, () => {
      if (signalCode === code) process.exit(code);
      signalCode = code;
      stop.abort();
    });
  }
  let writeFault: Error | undefined;
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    // A reader such as `head` closes the pipe once it has what it wants.
    if (error.code !== "EPIPE") writeFault ??= error;
  });
  // The answer is still wanted when nobody reads the notes.
  process.stderr.on("error", () => {});

  const code = await work(stop.signal);
  await flushed(process.stdout);
  if (writeFault) process.stderr.write(`pi-gemini: the output could not be written (${writeFault.message}).\n`);
  await flushed(process.stderr);
  // Idle connections would keep the process for seconds more.
  process.exit(signalCode ?? (writeFault ? 1 : code));
}

/** A stream emits a write's error only after it has called back. */
const flushed = (stream: NodeJS.WriteStream): Promise<void> =>
  new Promise((resolve) => stream.write("", () => setImmediate(resolve)));
