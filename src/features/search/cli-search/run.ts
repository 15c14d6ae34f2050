import type { Report } from "../../../archive/report.ts";
import { domainFilter } from "../../../citations/domains.ts";
import { footnotes, listedSources } from "../../../citations/sources.ts";
import { queryOf } from "../../../core/arguments.ts";
import { HOUR_MS } from "../../../core/time.ts";
import { messagesOf } from "../../../core/warning.ts";
import { reuseOrRun } from "../../../toolbox/archiving.ts";
import type { Call } from "../../../toolbox/call.ts";
import { searchModel } from "../../../toolbox/gemini.ts";
import { BRIEF_ANSWER, normalizedQuery, requireSearchEnabled, searchReport, searchWeb } from "../web-search.ts";
import { type Arguments, NAME } from "./schema.ts";

export async function cliSearch(call: Call, args: Arguments): Promise<Report> {
  requireSearchEnabled(call);
  const query = queryOf(args.query);
  const options = [searchModel(call.settings), call.settings.resolveRedirects];
  const request = {
    tool: NAME,
    subject: query,
    options,
    input: normalizedQuery(query),
    cacheMs: HOUR_MS,
    isQuestion: true,
    flags: { bypassCache: args.bypassCache },
  };
  return reuseOrRun(call, request, async () => {
    const web = { queries: [query], instruction: BRIEF_ANSWER, maxResults: 20, domains: domainFilter() };
    const searched = await searchWeb(call, web);
    const { sourced, gaps } = searched;
    const closing = sourced.isSourced
      ? ["Sources:", ...listedSources(sourced).map(({ ranking, url }) => `${ranking}. ${url}`)].join("\n")
      : `Warning (NO_SEARCH): ${messagesOf({ gaps }).join(" ")}`;
    const links = footnotes({ ...sourced, searches: 0 });
    return searchReport(call, searched, [...links, closing]);
  });
}
