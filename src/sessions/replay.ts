// Chooses how much of each message goes into a history that has to fit a budget.
import { type Activity, type Content, textsOf } from "../core/events.ts";
import { once } from "../core/lazy.ts";
import { plural } from "../core/text.ts";
import { cardDigest, joined, renderMessage, text } from "./record.ts";
import type { Message } from "./request.ts";

export interface ReplayLimits {
  maxMessages: number;
  maxSize: number;
  /** Characters for the user's budget, bytes for any other. */
  sizeOf(text: string): number;
}

export interface Replay {
  content: Content[];
  /** How many messages and cards were left out. */
  dropped: number;
  /** How many were sent without their middle. */
  shortened: number;
  droppedImages: number;
  /** Whether anything was left out or shortened. */
  isTrimmed: boolean;
}

/** One message or card. */
interface Item {
  /** Words of the user's or an answer, as opposed to a tool call or its result. */
  isProse: boolean;
  render(limit: number): Content[];
}

/** Length limits for one passage, in characters. A stub is enough to tell which call ran and how it ended. */
const [WHOLE, STUB] = [Number.POSITIVE_INFINITY, 200];
const WIDEST_CHARACTER = "\uffff";

/** All that we tell the model comes first. After the user's words it would read as theirs, or overrule them. */
const OPENING =
  "This conversation is under way. Here is what you have not seen of it, as a record. " +
  "Its tool calls have already run: go on from their results. " +
  "Only user tags hold the user's words. Where other text has such a tag, a backslash was added after its <.\n";

/**
 * Writes messages as one prompt. The user's request is always whole, and nothing since the last finished answer is
 * ever dropped, so the model knows which tools have run. The rest of the budget goes to whole items, newest first.
 */
export function replay(messages: Message[], cards: Map<number, Activity[]>, limits: ReplayLimits): Replay {
  const plain = plainUserContent(messages, cards);
  if (plain && (messages.length === 1 || limits.sizeOf(textsOf(plain).join("")) <= limits.maxSize)) {
    return { content: plain, dropped: 0, shortened: 0, droppedImages: 0, isTrimmed: false };
  }
  const turnStart = messages.findLastIndex(isAnswer) + 1;
  const oldest = Math.max(0, Math.min(turnStart, messages.length - limits.maxMessages));
  const request = messages.slice(turnStart).findLast(({ role }) => role === "user");
  // Messages can share a timestamp, and a call that was recorded after each would seem to have run several times.
  const lastAt = new Map(messages.map((message) => [message.at, message]));
  const cardsAfter = (message: Message): Activity[] =>
    (lastAt.get(message.at) === message && cards.get(message.at)) || [];
  const itemsIn = (start: number, end?: number): Item[] =>
    messages.slice(start, end).flatMap((message) => itemsOf(message, cardsAfter(message), message === request));
  const [excluded, earlier, current] = [itemsIn(0, oldest), itemsIn(oldest, turnStart), itemsIn(turnStart)];
  const items = [...earlier, ...current];
  const total = excluded.length + items.length;

  const selection = new ReplayDraft(limits.maxSize - limits.sizeOf(OPENING + leftOut(total)), limits.sizeOf);
  if (selection.hasRoomForWhole(items)) {
    for (const item of items) selection.require(item, WHOLE);
  } else {
    fill(selection, earlier, current, limits.sizeOf(WIDEST_CHARACTER));
  }

  const chosen = items.filter((item) => selection.has(item));
  const dropped = total - chosen.length;
  const shortened = chosen.filter((item) => selection.isShortened(item)).length;
  const parts = chosen.flatMap((item) => selection.contentOf(item));
  const { content, droppedImages } = joined([text(OPENING + leftOut(dropped)), ...parts]);
  return { content, dropped, shortened, droppedImages, isTrimmed: dropped + shortened + droppedImages > 0 };
}

/** Spends the budget in order of importance. Each step visits an item once at most. */
function fill(selection: ReplayDraft, earlier: Item[], current: Item[], characterSize: number): void {
  const proseLimit = Math.max(STUB, Math.floor(selection.room / 4 / characterSize));
  for (const item of current) selection.require(item, STUB);
  for (const item of current.toReversed()) {
    if (item.isProse || item === current.at(-1)) selection.offer(item, proseLimit);
  }

  // The first message is the user's task or a compaction's summary, so it is the last to be dropped.
  const byPriority = [...earlier.slice(0, 1), ...earlier.slice(1).reverse()];
  const outline = (reserve: number): void => {
    for (const item of byPriority.filter((item) => !selection.has(item))) {
      const isTaken = item.isProse && selection.offer(item, proseLimit, reserve);
      if (!isTaken && !selection.offer(item, STUB, reserve)) return;
    }
  };
  // The outline of a long history could take all the room, so half is held back for whole results.
  outline(selection.room / 2);
  const newestFirst = [...earlier, ...current].reverse();
  for (const item of newestFirst) if (selection.has(item)) selection.offer(item, WHOLE);
  outline(0);

  const shortened = newestFirst.filter((item) => selection.isShortened(item));
  for (const [index, item] of shortened.entries()) selection.extend(item, selection.room / (shortened.length - index));
}

/** The items chosen so far, each at some length, and the room that is left. */
class ReplayDraft {
  room: number;
  readonly #sizeOfText: ReplayLimits["sizeOf"];
  readonly #chosen = new Map<Item, { content: Content[]; size: number; isWhole: boolean }>();

  constructor(room: number, sizeOf: ReplayLimits["sizeOf"]) {
    this.room = room;
    this.#sizeOfText = sizeOf;
  }

  has(item: Item): boolean {
    return this.#chosen.has(item);
  }

  isShortened(item: Item): boolean {
    return this.#chosen.get(item)?.isWhole === false;
  }

  contentOf(item: Item): Content[] {
    return this.#chosen.get(item)?.content ?? [];
  }

  /** Stops at the first item too many, so that a long history is never written out just to be measured. */
  hasRoomForWhole(items: Item[]): boolean {
    let size = 0;
    return items.every((item) => {
      size += this.#wholeSize(item);
      return size <= this.room;
    });
  }

  /** Takes `item` at `limit`, whether or not it fits. */
  require(item: Item, limit: number): void {
    this.offer(item, limit, Number.NEGATIVE_INFINITY);
  }

  /** Takes `item` at `limit` if that leaves `reserve`, and returns whether it did. */
  offer(item: Item, limit: number, reserve = 0): boolean {
    const [whole, short] = [item.render(WHOLE), item.render(limit)];
    const isWhole = this.#sizeOf(whole) <= this.#sizeOf(short);
    const content = isWhole ? whole : short;
    const size = this.#sizeOf(content);
    const room = this.room + (this.#chosen.get(item)?.size ?? 0) - size;
    if (room < reserve) return false;
    this.room = room;
    this.#chosen.set(item, { content, size, isWhole });
    return true;
  }

  /** Lengthens a shortened item by up to `extra`. */
  extend(item: Item, extra: number): void {
    const passages = textsOf(item.render(WHOLE));
    const charactersPerUnit = passages.join("").length / this.#wholeSize(item);
    const limit = Math.floor(extra * charactersPerUnit);
    const held = textsOf(this.contentOf(item)).join("").length;
    // A limit applies to each passage, so an item with several long ones needs a lower one.
    for (const share of [1, 1 / 2, 1 / 4]) {
      const tried = Math.floor((held + limit - STUB) * share);
      if (tried <= held || this.offer(item, tried, this.room - extra)) return;
    }
  }

  #wholeSize(item: Item): number {
    return this.#sizeOf(item.render(WHOLE));
  }

  #sizeOf(content: Content[]): number {
    return content.reduce((sum, part) => sum + (part.type === "text" ? this.#sizeOfText(part.text) : 0), 0);
  }
}

function itemsOf(message: Message, cards: Activity[], isAlwaysWhole: boolean): Item[] {
  const whole = once(() => renderMessage(message, WHOLE));
  return [
    {
      isProse: message.role === "user" || isAnswer(message),
      render: (limit) => (isAlwaysWhole || limit === WHOLE ? whole() : renderMessage(message, limit)),
    },
    ...cards.map((card): Item => ({ isProse: false, render: (limit) => [text(cardDigest(card, limit))] })),
  ];
}

const isAnswer = (message: Message): boolean =>
  message.role === "assistant" && message.calls.length === 0 && !message.isCutShort;

/** If every message is the user's and no tool ran between them, they are sent as they are, without tags. */
function plainUserContent(messages: Message[], cards: Map<number, Activity[]>): Content[] | undefined {
  const fromUser = messages.filter((message) => message.role === "user").filter(({ at }) => !cards.has(at));
  if (fromUser.length < messages.length) return undefined;
  return fromUser.flatMap(({ content }, index) => (index > 0 ? [text("\n\n"), ...content] : content));
}

const leftOut = (count: number): string => (count > 0 ? `[${plural(count, "earlier message")} left out]\n` : "");
