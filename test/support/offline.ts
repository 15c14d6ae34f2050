// Runs a command with no network but loopback, for other people's programs that may call home whatever they are told.
import { execa } from "execa";

const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

export const offline = (command: string[], { env, ...options }: any = {}) =>
  execa("unshare", ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...command], {
    reject: false,
    env: { PATH, ...env },
    ...options,
  });

export async function exitUnlessOfflineWorks(tests: string): Promise<void> {
  if (!(await offline(["true"])).failed) return;
  console.log(`Skipped ${tests}: they need unshare, ip and leave to create a network namespace (Linux).`);
  process.exit();
}
