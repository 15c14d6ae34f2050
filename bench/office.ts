import { connectMcp } from "../test/support/executable.ts";
import { ordersOf } from "../test/support/office.ts";
import { inSandbox, type Row, timed } from "./measure.ts";

const SETTINGS = { routes: ["api"], providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } } };

/** It is the host's first call, so the time includes the converter's start. */
export const office = (): Promise<Row[]> =>
  inSandbox({ settings: SETTINGS, files: { "orders.xlsx": ordersOf(200_000) } }, async (box) => {
    const mcp = await connectMcp(box);
    const value = await timed(async () => {
      const { text } = await mcp.use("gemini_analyze", { paths: ["orders.xlsx"], instructions: "Sum it." });
      if (!text.includes("has more text than")) throw new Error(text);
    });
    await mcp.client.close();
    return [{ name: "Refusing a workbook of 200,000 rows", value, unit: " ms", atMost: 2000 }];
  });
