// Web addresses that carry a credential, such as a signed link to a download.

/** The source of a pattern for the name of a query's parameter that holds a credential. */
export const CREDENTIAL_PARAMETER =
  /[\w.-]{0,40}(?:token|signature|secret|password|credential|apikey|accesskey(?:id)?)|(?:[\w.-]{0,40}[_.-])?(?:sig|key|pass|passwd|pwd|auth|jwt|hmac|session|sessionid)/
    .source;

const IS_CREDENTIAL_PARAMETER = new RegExp(`^(?:${CREDENTIAL_PARAMETER})$`, "i");
const TRACKING_PARAMETER = /^(utm_.*|gclid|fbclid)$/;

/** Whether the text has a long run of letters and digits that uses each of these classes. */
const looksRandom = (text: string, ...classes: RegExp[]): boolean =>
  (text.match(/[A-Za-z\d]{20,}/g) ?? []).some((run) => classes.every((pattern) => pattern.test(run)));

/** Errs towards yes, since all that it costs is that Google is not told the address. */
export function carriesCredential({ username, password, pathname, search, hash }: URL): boolean {
  const parameters = [search, hash.includes("=") ? hash.slice(1) : ""]
    .flatMap((query) => [...new URLSearchParams(query)])
    .filter(([name]) => !TRACKING_PARAMETER.test(name));
  const isCredential = ([name, value]: [string, string]): boolean =>
    (value !== "" && IS_CREDENTIAL_PARAMETER.test(name)) || looksRandom(`${name}=${value}`, /\d/, /[a-z]/i);
  // A path in one letter case is more often a commit or an article's id.
  return (
    Boolean(username || password) || parameters.some(isCredential) || looksRandom(pathname, /\d/, /[a-z]/, /[A-Z]/)
  );
}
