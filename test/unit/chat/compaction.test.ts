import { expect, test } from "vitest";
import { summariseCards } from "../../../src/hosts/pi/chat/compaction.ts";
import { CARD, CARD_START } from "../../../src/hosts/pi/entries/cards.ts";

const call = (customType: string, title: string, status: string) => ({
  type: "custom",
  customType,
  data: { id: title, tool: "shell", kind: "command", title, status, exitCode: 0 },
});

test("a summary is told once of each call, even one that was running when Pi was killed", () => {
  const message = { role: "user", content: "Ship it", timestamp: 1 };
  const entries = [
    { type: "message", message },
    call(CARD_START, "build", "running"),
    call(CARD, "build", "done"),
    call(CARD_START, "watch", "running"),
    call(CARD_START, "deploy", "running"),
    { id: "kept", type: "message", message: { ...message, timestamp: 2 } },
    call(CARD, "watch", "done"),
  ];
  const preparation = { firstKeptEntryId: "kept", messagesToSummarize: [message] as any[], turnPrefixMessages: [] };
  summariseCards({ preparation } as any, { sessionManager: { buildContextEntries: () => entries } } as any);
  expect(preparation.messagesToSummarize.slice(1).map(({ content }) => content[0].text)).toEqual([
    expect.stringMatching(/exit code 0.*build/s),
    expect.stringMatching(/may or may not have taken effect.*deploy/s),
  ]);
});
