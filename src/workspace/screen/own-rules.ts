// The secrets that secretlint's recommended rules miss, or report only together with the address around them.
import { CREDENTIAL_PARAMETER } from "./addresses.ts";

/** What lies between a name and its value in code, JSON, a command or a Kubernetes `name` and `value`. */
const ASSIGNED = /[\s"'\]:=>,]{1,60}(?:(?:\+\s{1,60})?value["':\s]{1,9})?/.source;
/** Eight letters and digits in a row, which words joined by `-` or `_` seldom have. */
const LOOKS_RANDOM = /(?=[\w%.~+/=-]{0,99}?(?=[a-z]{0,99}\d)[a-z\d]{8})/.source;

/** For each kind, patterns whose first group is the secret. */
export const OWN_RULES: Record<string, RegExp[]> = {
  "Google key": [/\b(AIza[\w-]{35}|AQ\.[\w-]{45,200}|ya29\.[\w.-]{30,2000}|GOCSPX-[\w-]{28}|1\/\/0[\w-]{40,500})/dg],
  "AWS key": [
    new RegExp(`secret(?:[_-]?access|(?<=aws[_-]?secret))[_-]?key${ASSIGNED}([a-z\\d/+]{40})`, "dgi"),
    new RegExp(`session[_-]?token${ASSIGNED}([a-z\\d/+]{100,4000}={0,2})`, "dgi"),
  ],
  "Stripe token": [/\b(whsec_[A-Za-z\d+/]{24,200})/dg],
  "private key": [
    /(AGE-SECRET-KEY-1[A-Z\d]{58})/dg,
    /client-key-data"?: {0,9}"?([A-Za-z\d+/]{40,12000}={0,2})/dg,
    // A PEM file in base64, as Kubernetes keeps it: "-----BEGIN ", then "PRIVATE", "RSA PR", "EC PRI" or "OPENSS".
    /(LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJ|FQyBQUkl|PUEVOU1N)[A-Za-z\d+/]{40,12000}={0,2})/dg,
  ],
  "JSON web token": [/\b(eyJ[\w-]{8,500}\.eyJ[\w-]{8,8000}\.[\w-]{20,1000})/dg],
  password: [
    // In a query or a connection string.
    /(?:password|pwd|AccountKey|SharedAccessKey)=(?<=(?:[?&;"']|; |(?:host|port|user|dbname)=[^\s,]{1,200} )\w+=)([^\s;&"'`<)]{4,200})/dgi,
    // At the start of a line or of a patch's line. In small letters it is as likely to be code.
    /^[-+ ]?(?:Password|Pwd)=([^\s;&"'`<)]{4,200})/dgm,
  ],
  "token in an address": [
    new RegExp(`[?&](?:amp;)?(?:${CREDENTIAL_PARAMETER})=(${LOOKS_RANDOM}[\\w%.~+/=-]{8,4000})`, "dgi"),
    new RegExp(`https?://(${LOOKS_RANDOM}[\\w-]{20,200})(?::x-oauth-basic|:)?@`, "dgi"),
  ],
  "token in a header": [
    new RegExp(`(?:Bearer|Authorization\\W{1,9}(?:Basic|Token)) (${LOOKS_RANDOM}[\\w.~+/-]{16,4000}={0,2})`, "dgi"),
  ],
};

/** Each ends at an `@`, so a `\n` in it may be two of the password's characters. */
export const PASSWORDS_IN_ADDRESSES = [
  // Digits before a `?`, a `#` or an escape are a port. Only a database's may hold a bare slash.
  /:\\?\/\\?\/[^\s/:"'`[]{0,100}:(?!\d+[?#\\])((?:[^\s/"'`]|'\b){1,200})@(?!sha256:)/dg,
  /(?:postgres|mysql|mssql|mariadb|mongodb|redis|amqp)[\w+]{0,20}:\/\/[^\s/:@"'`[]{0,100}:(?!\d+[/\\])([^\s@"'`]{1,200})@/dg,
  // As Go's MySQL driver and Oracle's write it.
  /:([^\s:"'`]{1,200})@(?:tcp|unix)\(/dg,
  /jdbc:oracle:\w{1,9}:\w{1,99}\/([^\s@"'`]{1,200})@/dg,
];

/** A word that stands for a secret in an example, or what is masked already. */
const STAND_IN = /^(%(\w+%|s|\(.*)|your[_-].*|(my|your)?_?(pass(word|wd)?|pwd?|secret|token)|x+|[*•.…]+|MASKED_\w+)$/i;
/** A rule may end a value before its closing bracket, so an open one is enough where no digit follows. */
const TEMPLATE = /^(\$[{(].*|(#\{|[{<[])(\D*|.*[}>\]].*))$/;
/** A password can start with `$` too. A variable is short, in capitals, or named for what it holds. */
const VARIABLE =
  /^\$(\w{1,3}|[A-Z_][A-Z\d_$]*|[A-Za-z_:.>[-]*([Pp]ass|[Pp]w|PASS|PW|[Ss]ecret|[Tt]oken|[Kk]ey)\D*\d?)$/;

export const isPlaceholder = (value: string): boolean =>
  [STAND_IN, TEMPLATE, VARIABLE].some((pattern) => pattern.test(value));
