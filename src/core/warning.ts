// What a result tells its caller besides the answer. A warning is a gap, which makes the result partial, or a note.

type GapKind =
  /** The answer ended early. */
  | "cut-off"
  /** The answer is not in the form that was asked for, or breaks a rule of the caller's. */
  | "malformed"
  /** A page or a file was not read. */
  | "unread"
  | "unsourced"
  /** A claim has no verdict. */
  | "unchecked"
  /** One of several searches failed, or a job did. */
  | "failed"
  | "not-ready";

type NoteKind =
  "argument" | "left-out" | "masked" | "source" | "payer" | "route" | "reuse" | "storage" | "settings" | "other";

interface Warning<Kind> {
  kind: Kind;
  message: string;
}

export type Gap = Warning<GapKind>;
export type Note = Warning<NoteKind>;

type Message = string | false | undefined;

const warningsOf = <Kind>(kind: Kind, messages: Message[]): Warning<Kind>[] =>
  messages.flatMap((message) => (message ? { kind, message } : []));

/** One for each message that applies. */
export const gapsOf = (kind: GapKind, ...messages: Message[]): Gap[] => warningsOf(kind, messages);
export const notesOf = (kind: NoteKind, ...messages: Message[]): Note[] => warningsOf(kind, messages);

/** Each message once, those of the gaps first. */
export const messagesOf = ({ gaps = [], notes = [] }: { gaps?: Gap[]; notes?: Note[] }): string[] => [
  ...new Set([...gaps, ...notes].map(({ message }) => message)),
];
