// Tells whether a file holds credentials. The patterns for names see a path in lower case, with a `/` before each part.

/** Files whose only purpose is to hold a credential. */
const SECRET_STORES = [
  /\/\.(ssh|gnupg|aws|azure|kube|docker|git)\//,
  /\/\.(envrc|npmrc|yarnrc\.yml|pypirc|netrc|pgpass|htpasswd|git-credentials)$/,
  /(\/\.env([._-][^/]*)?|\.env)(?<!\.(example|sample|template))$/,
  /\/id_(rsa|dsa|ecdsa|ed25519)[^/.]*$/,
  /\.(key|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars)$/,
  /\/\.?(secrets?|credentials?|creds)(\.(json|ya?ml|toml|ini|txt|csv|xml))?$/,
  /\/(passwords|api[_-]?keys?)\.(txt|csv)$/,
];
/** Names that a file of credentials shares with ordinary ones, such as a login page's translations. */
const SUSPECT_NAME =
  /[/._-](secrets?|credentials?|creds|passwords?|auth|tokens?|api[_-]?keys?|service[_-]?account)(\.(json|ya?ml|toml|ini|txt|csv|xml))?$/;
/** In such a file: a long run of letters and digits, an address with a password, or nothing but one word. */
const BARE_CREDENTIAL =
  /(?<![a-z\d])(?=[a-z]{0,19}\d)(?=\d{0,19}[a-z])[a-z\d]{20}|:\/\/[^\s/:@]{1,80}:[^\s/@]{1,200}@|^\s*[^\s[{<]\S*\s*$/i;
/** A field named for a credential, and its value if that is one word. */
const CREDENTIAL_FIELD =
  /(?:secret|pass|pwd|token|key)\w{0,20}["']?[ \t]{0,40}[:=>][ \t]{0,40}["']?([^\s"',<]{4,200})(?=["',<]|[ \t]{0,40}$)/gim;
/** A label such as `Password`, a JSON literal, or a placeholder such as `{{token}}`. */
const NO_CREDENTIAL =
  /^(\p{Lu}[\p{Ll}-]+[.?!:]?|\P{ASCII}+|[a-z.]*[Pp]assword|true|false|null|string|required|[${[(%].*)$/u;
/** A PEM header with a body soon after it, however it is quoted. A bare header or a placeholder is no key. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----.{0,200}?[A-Za-z\d+/]{40}/s;
const OTHER_PRIVATE_KEY = /^PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1[A-Z\d]{58}/;

const comparable = (path: string): string => `/${path.replaceAll("\\", "/").toLowerCase()}`;

/** Whether a file is a secret whatever it holds, so that it need not be opened. */
export function isSecretStore(path: string): boolean {
  const name = comparable(path);
  return SECRET_STORES.some((pattern) => pattern.test(name));
}

/** What makes a text file a secret, if anything does. */
export function secretIn(path: string, text: string): "a private key" | "a credential" | undefined {
  if (PRIVATE_KEY.test(text) || OTHER_PRIVATE_KEY.test(text)) return "a private key";
  if (!SUSPECT_NAME.test(comparable(path))) return undefined;
  const hasField = [...text.matchAll(CREDENTIAL_FIELD)].some(([, value = ""]) => !NO_CREDENTIAL.test(value));
  return hasField || BARE_CREDENTIAL.test(text) ? "a credential" : undefined;
}
