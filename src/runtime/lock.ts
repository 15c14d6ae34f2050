import { lock } from "proper-lockfile";

/** Runs `work` while no other process does so for the same path. It waits a minute or more for its turn. */
export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const release = await lock(path, {
    realpath: false,
    retries: { retries: 1500, minTimeout: 10, maxTimeout: 100, randomize: true },
    // The default throws from a timer, which would take Pi down.
    onCompromised: () => {},
  });
  return work().finally(release);
}
