// Tells whether a file is itself a secret, so that masking would leave nothing of use.
// The patterns for names see a path in lower case, with a `/` before each part.

import { keyLinesIn } from "./private-keys.ts";

/** In the home folder these hold a program's sign-ins. In a project they hold its build files. */
export const LOGIN_FOLDERS = [".aws", ".azure", ".docker", ".kube"];

/** Files whose only purpose is to hold a credential. */
const SECRET_STORES = [
  /\/\.(ssh|gnupg|git)\//,
  /\/\.aws\/(config$|sso\/|cli\/)/,
  /\/\.azure\/(accesstokens|msal_|service_principal_entries)[^/]*$/,
  /\/\.docker\/(config\.json$|machine\/|contexts\/tls\/)/,
  /\/\.kube\/(config([._-][^/]*)?$|cache\/)/,
  /\/[._](envrc|npmrc|yarnrc\.yml|pypirc|netrc|pgpass|my\.cnf|s3cfg|htpasswd|git-credentials)$/,
  /(\/\.(env|dev\.vars)([._~-][^/]*)?|\.env)(?<![/._-](example|sample|template|dist|schema|d\.ts))(?<![/.](example|sample|template)\.env)$/,
  /\/id_(rsa|dsa|ecdsa|ed25519)[^/.]*$/,
  /\.(key|p12|pfx|ppk|jks|keystore|kdbx|tfstate(\.[\d.]*backup)?|tfvars(\.json)?)$/,
  /\/\.?(secrets?|credentials?|creds)(\.(json|ya?ml|toml|ini|txt|csv|xml))?$/,
  /\/(passwords|api[_-]?keys?)\.(txt|csv)$/,
];
/** Names that a file of credentials shares with ordinary ones, such as a login page's translations. */
const SUSPECT_NAME =
  /[/._-](secrets?|credentials?|creds|passwords?|auth|tokens?|api[_-]?keys?|service[_-]?account)(\.(json|ya?ml|toml|ini|txt|csv|xml))?$/;
/** In such a file: a long run of letters and digits that pins no version, an address with a password, or nothing but one word. */
const BARE_CREDENTIAL =
  /(?<![a-z\d@])(?=[a-z]{0,19}\d)(?=\d{0,19}[a-z])[a-z\d]{20}|:\/\/[^\s/:@]{1,80}:[^\s/@]{1,200}@|^\s*[^\s[{<]\S*\s*$/i;
/** A field named for a credential, unlike `tokenUrl`, and its value if that is one word. */
const CREDENTIAL_FIELD =
  /(?:secret|pass|pwd|token|key)\w{0,20}(?<!ur[li]|endpoint|field|header|label|name|type|length|path|file)["']?[ \t]{0,40}[:=>][ \t]{0,40}["']?([^\s"',<]{4,200})(?=["',<]|[ \t]{0,40}$)/gim;
/** A label such as `Password`, a JSON literal, or a placeholder such as `{{token}}`. */
const NO_CREDENTIAL =
  /^(\p{Lu}[\p{Ll}-]+[.?!:]?|\P{ASCII}+|[a-z.]*[Pp]assword|token|true|false|null|string|required|[${[(%].*)$/u;
/** A key's file may start with certificates, or with what OpenSSL or age says about it. */
const KEY_FILE_START = /^\s*(-----BEGIN |Bag Attributes|PuTTY-User-Key-File-\d)/;
const AGE_KEY_FILE = /^(#.*\n){0,5}AGE-SECRET-KEY-1[A-Z\d]{58}/;

const comparable = (path: string): string => `/${path.replaceAll("\\", "/").toLowerCase()}`;

/** Whether a file is a secret whatever it holds, so that it need not be opened. */
export function isSecretStore(path: string): boolean {
  const name = comparable(path);
  return SECRET_STORES.some((pattern) => pattern.test(name));
}

/** Whether a file is a secret by what it holds. `text` may be a part of it, which starts at `firstLine`. */
export function isSecretFile(path: string, text: string, firstLine = 1): boolean {
  const isKey = (KEY_FILE_START.test(text) && keyLinesIn(text).length > 0) || AGE_KEY_FILE.test(text);
  if (isKey && firstLine <= 1) return true;
  if (!SUSPECT_NAME.test(comparable(path))) return false;
  const hasField = [...text.matchAll(CREDENTIAL_FIELD)].some(([, value = ""]) => !NO_CREDENTIAL.test(value));
  return hasField || BARE_CREDENTIAL.test(text);
}
