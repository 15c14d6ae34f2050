/** Makes the value on first use and keeps it. */
export function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

/** A queue that starts each job when the one before has settled. */
export function oneAtATime(): <T>(job: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (job) => {
    const result = last.then(job);
    last = result.catch(() => {});
    return result;
  };
}

/**
 * Every `import()` of our own source goes through this queue. Pi 1.10's loader hands out a half-evaluated module
 * when two imports that share it overlap.
 */
export const load = oneAtATime();
