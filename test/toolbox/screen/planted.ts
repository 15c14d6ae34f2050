// Made-up secrets. Each is built at run time, so that no scanner takes this folder for a leak.
import { createHash } from "node:crypto";

/** Letters and digits that depend on the seed alone. */
export const random = (seed: unknown, length: number): string =>
  `a1B${createHash("shake256", { outputLength: 300 }).update(String(seed)).digest("base64").replace(/\W/g, "")}`.slice(
    0,
    length,
  );

export const pem = (...lines: string[]) =>
  ["-----BEGIN RSA PRIVATE KEY-----", ...lines, "-----END RSA PRIVATE KEY-----"].join("\n");

/** Each gives the text to plant, and the part of it that must not get out. */
export const SECRETS: Record<string, (seed: unknown) => [text: string, value: string]> = {
  "GitHub token": (seed) => [`token = "ghp_${random(seed, 36)}"`, random(seed, 36)],
  "Stripe token": (seed) => [`stripe("sk_live_${random(seed, 24)}")`, random(seed, 24)],
  "AWS key": (seed) => [`aws_secret_access_key = ${random(seed, 40)}`, random(seed, 40).slice(20)],
  "Google key": (seed) => [`key: AIza${random(seed, 35)}`, random(seed, 35)],
  password: (seed) => [`connect("postgres://app:${random(seed, 11)}@db.example/app");`, random(seed, 11)],
  "token in an address": (seed) => [`https://files.example/a?X-Amz-Signature=${random(seed, 30)}`, random(seed, 30)],
  "private key": (seed) => [
    `const key = \`${pem(random(seed, 64), random(`${seed}+`, 14))}\`;`,
    random(`${seed}+`, 14),
  ],
};

export const patchOf = (name: string, text: string): string => {
  const lines = text.split("\n");
  const heading = `diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n@@ -0,0 +1,${lines.length} @@\n`;
  return heading + lines.map((line) => `+${line}\n`).join("");
};
