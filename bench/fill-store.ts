import { randomUUID } from "node:crypto";
import { indexTermsOf } from "../src/archive/recall.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { inTransaction } from "../src/runtime/store/database.ts";
import { applyWrite, type ResultRow } from "../src/runtime/store/writes.ts";

/** Lists and indexes results in one transaction, which is far quicker than saving each. It writes no files. */
export function fillStore({ store }: Runtime, count: number): ResultRow[] {
  const rows = Array.from({ length: count }, (_, index): ResultRow => {
    // Ten results share each topic, whatever the size of the store.
    const subject = `common question topic${Math.floor(index / 10)} item${index}`;
    const row = { responseId: randomUUID(), tool: "gemini_search", subject, savedAt: Date.now() };
    return { ...row, terms: indexTermsOf(row, { data: {}, gaps: [], text: `A common answer about item${index}.` }) };
  });
  store.use((db) =>
    inTransaction(db, () => {
      for (const row of rows) applyWrite(db, { kind: "result", at: row.savedAt, row }, store.hasFts5);
    }),
  );
  return rows;
}
