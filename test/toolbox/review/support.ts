import { type ApiRequest, say } from "../../support/gemini-api.ts";
import { repositoryIn } from "../../support/repository.ts";
import { openToolbox } from "../../support/toolbox.ts";

const finding = (fields: object) => ({
  severity: "important",
  line: 1,
  problem: "Wrong.",
  fix: "Mend it.",
  ...fields,
});
export const finds = (...findings: object[]) => say(JSON.stringify({ findings: findings.map(finding) }));
export const judges = (...verdicts: object[]) => say(JSON.stringify({ verdicts }));
export const isVerifier = ({ history }: ApiRequest): boolean => history.includes("try to refute");

/** `review` is quick unless told otherwise. Its `prompt` is all that it sent. */
export async function openReviews(script = (_: ApiRequest) => finds(), settings = {}) {
  const gemini = { permissionPolicy: { filesystemRead: true }, chat: { deniedPaths: ["clients"] } };
  const opened = await openToolbox({
    script,
    settings: { cacheEnabled: false, providers: { "gemini-acp": gemini }, ...settings },
  });
  const review = async (args: object = {}, caller = {}) => {
    const before = opened.api.requests.length;
    const result = await opened.use("gemini_review", { depth: "quick", ...args }, caller);
    const requests = opened.api.requests.slice(before);
    return { ...result, requests, prompt: requests.map(({ prompt }) => prompt).join("\n") };
  };
  return { ...opened, ...repositoryIn(opened.box), review };
}
