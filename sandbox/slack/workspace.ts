import { EventEmitter } from 'node:events';
import type { Block, HomeView, ModalView } from './block-kit.ts';
import { bot, type ChannelId, channels, isChannel, type UserId } from './directory.ts';
import { SlackError } from './slack-error.ts';

export interface Attachment {
  readonly id: string;
  readonly name: string;
  readonly title: string;
  readonly bytes: number;
}

/** Never changed in place: whoever holds one keeps seeing it as it was. */
export interface Message {
  readonly channel: ChannelId;
  readonly ts: string;
  readonly user: string;
  readonly text: string;
  readonly mrkdwn?: boolean;
  readonly blocks?: Block[];
  readonly files?: Attachment[];
  readonly metadata?: unknown;
  readonly thread_ts?: string;
  readonly reply_broadcast?: boolean;
  readonly edited?: boolean;
  /** Set on an ephemeral message. */
  readonly visibleTo?: UserId;
}

export interface Modal extends ModalView {
  readonly id: string;
  /** What is wrong with the last submission, by block id. */
  readonly errors: Record<string, string>;
}

export interface Home extends HomeView {
  readonly id: string;
}

export interface Snapshot {
  readonly messages: Message[];
  readonly modals: Partial<Record<UserId, Modal>>;
  readonly homes: Partial<Record<UserId, Home>>;
}

/** Everything that people can see. */
export class Workspace extends EventEmitter<{ change: [] }> {
  /** By file id. Kept out of messages, which go to the page whole on every change. */
  readonly fileContents = new Map<string, string>();
  readonly #messages = new Map<string, Message>();
  readonly #modals: Snapshot['modals'] = {};
  readonly #homes: Snapshot['homes'] = {};
  #lastMicroseconds = 0;

  snapshot(): Snapshot {
    return { messages: [...this.#messages.values()], modals: { ...this.#modals }, homes: { ...this.#homes } };
  }

  find(ts: string): Message | undefined {
    return this.#messages.get(ts);
  }

  post(draft: Omit<Message, 'ts' | 'user'>, user: string = bot.userId): Message {
    const thread_ts = draft.thread_ts && this.#rootOf(draft.channel, draft.thread_ts);
    return this.#store({ ...draft, user, thread_ts, ts: this.#nextTs() });
  }

  edit(message: Message, changes: Partial<Message>): Message {
    return this.#store({ ...message, ...changes, edited: true });
  }

  delete(message: Message): void {
    this.#messages.delete(message.ts);
    this.emit('change');
  }

  modal(user: UserId): Modal | undefined {
    return this.#modals[user];
  }

  setModal(user: UserId, modal: Modal | undefined): void {
    this.#modals[user] = modal;
    this.emit('change');
  }

  home(user: UserId): Home | undefined {
    return this.#homes[user];
  }

  setHome(user: UserId, home: Home): void {
    this.#homes[user] = home;
    this.emit('change');
  }

  #store(message: Message): Message {
    this.#messages.set(message.ts, message);
    this.emit('change');
    return message;
  }

  #rootOf(channel: ChannelId, ts: string): string {
    const parent = this.find(ts);
    if (parent?.channel !== channel || parent.visibleTo) throw new SlackError('thread_not_found', ts);
    return parent.thread_ts ?? parent.ts;
  }

  #nextTs(): string {
    this.#lastMicroseconds = Math.max(this.#lastMicroseconds + 1, Date.now() * 1000);
    return String(this.#lastMicroseconds).replace(/\d{6}$/, '.$&');
  }
}

export function joinedChannel(id: string): ChannelId {
  if (!isChannel(id) || channels[id].isPrivate) throw new SlackError('channel_not_found', id);
  if (!channels[id].hasBot) throw new SlackError('not_in_channel', id);
  return id;
}

/** The message as Slack's API and payloads carry it. */
export function onTheWire({ ts, user, text, blocks, thread_ts, metadata }: Message) {
  return { type: 'message', ts, user, bot_id: bot.botId, app_id: bot.appId, text, blocks, thread_ts, metadata };
}
