// Stored checkpoints hold these digests. If one changed, a thin chat could no longer go on with its agy conversation.
import { expect, test } from "vitest";
import { digestOf } from "../../src/core/digest.ts";
import { digestMessages } from "../../src/sessions/checkpoint.ts";

test("the digest of a history is what version 1 stored", () => {
  const image = { type: "image", data: "aGk=", mimeType: "image/png" };
  const digest = digestMessages([
    { role: "user", at: 1, content: [{ type: "text", text: "héllo" }, image] },
    { role: "assistant", at: 2, text: "Reading.", calls: [{ id: "call_1", name: "read", args: { path: "a" } }] },
    { role: "tool", at: 3, callId: "call_1", name: "read", content: [{ type: "text", text: "A" }], isError: false },
  ]);
  expect(digest).toBe("5bc5f34ab004f49178acde90fd586b4c2ced628467a999c95b9da9e4555a46c9");
});

test("the digest of a thin chat's sign-in and folder is what version 1 stored", () => {
  expect(digestOf(["personal", "/project"])).toBe("29f0b22b7726ffda903d5aa7a073b4b140a67a5c41f41f717fc81734fdd7f514");
});
