import { isEmptyObject } from 'es-toolkit';
import { z } from 'zod';
import { type Block, modalView } from './block-kit.ts';
import { type ChannelId, team, type UserId, users } from './directory.ts';
import { blockIdOf, errorsIn, fillIn } from './forms.ts';
import type { Gateway } from './gateway.ts';
import { escapeEntities } from './mrkdwn.ts';
import { blockActions, homeActions, homeOpened, slashCommand, viewEvent } from './payloads.ts';
import { buttonsOf } from './reading.ts';
import type { ResponseUrls } from './response-urls.ts';
import { parseOrRefuse, SlackError } from './slack-error.ts';
import type { SocketMode } from './socket-mode.ts';
import type { Triggers } from './triggers.ts';
import type { Message, Modal, Workspace } from './workspace.ts';

interface Surroundings {
  readonly workspace: Workspace;
  readonly sockets: SocketMode;
  readonly gateway: Gateway;
  readonly triggers: Triggers;
  readonly responseUrls: ResponseUrls;
  /** The slash commands that the app has installed. */
  readonly commands: readonly string[];
}

const submissionAnswer = z.discriminatedUnion('response_action', [
  z.strictObject({ response_action: z.literal('clear').optional() }),
  z.strictObject({ response_action: z.literal('errors'), errors: z.record(z.string(), z.string().min(1)) }),
  z.strictObject({ response_action: z.literal('update'), view: modalView }),
]);

export type People = ReturnType<typeof createPeople>;

/** What a person can do. Each rejects with words fit to show that person. */
export function createPeople({ workspace, sockets, gateway, triggers, responseUrls, commands }: Surroundings) {
  function honourAck(honour: () => void): void {
    try {
      honour();
    } catch (error) {
      if (error instanceof SlackError) gateway.report('ack', error);
      throw error;
    }
  }

  function openModal(user: UserId): Modal {
    const modal = workspace.modal(user);
    if (!modal) throw new Error(`${users[user].name} has no modal open.`);
    return modal;
  }

  async function command(user: UserId, line: string, channel: ChannelId = 'CKAFKA') {
    const [, name = '', text = ''] = /^(\S*)\s*(.*)$/s.exec(line.trim()) ?? [];
    if (!commands.includes(name) || users[user].teamId !== team.id) throw new Error(`${name} is not a valid command.`);
    const handles = { trigger_id: triggers.issue(user), response_url: responseUrls.issue({ user, channel }) };
    const sent = { ...slashCommand(user, channel, name, text), ...handles };
    const { ackMs, payload } = await sockets.deliver('slash_commands', sent, true);
    if (payload.text || payload.blocks) honourAck(() => responseUrls.respond({ user, channel }, payload));
    return { ackMs };
  }

  /** Clicks the message as given, so a stale copy sends what a stale screen would. */
  async function click(user: UserId, message: Message, label: string, inBlock?: string) {
    const found = findButton(message.blocks ?? [], label, inBlock);
    if (message.visibleTo && message.visibleTo !== user)
      throw new Error(`${users[user].name} cannot see that message.`);
    const response_url = responseUrls.issue({ user, channel: message.channel, originalTs: message.ts });
    const sent = { ...blockActions(user, message, found.blockId, found.button), response_url };
    const { ackMs } = await sockets.deliver('interactive', { ...sent, trigger_id: triggers.issue(user) }, false);
    return { ackMs };
  }

  async function openHome(user: UserId, tab: 'home' | 'messages' = 'home') {
    const { ackMs } = await sockets.deliver('events_api', homeOpened(user, tab, workspace.home(user)), false);
    return { ackMs };
  }

  async function clickInHome(user: UserId, label: string, inBlock?: string) {
    const home = workspace.home(user);
    if (!home) throw new Error(`${users[user].name}'s Home tab is empty.`);
    const { button, blockId } = findButton(home.blocks, label, inBlock);
    const sent = { ...homeActions(user, home, blockId, button), trigger_id: triggers.issue(user) };
    const { ackMs } = await sockets.deliver('interactive', sent, false);
    return { ackMs };
  }

  async function submit(user: UserId, values: Record<string, string> = {}) {
    const modal = openModal(user);
    const fields = fillIn(modal, values);
    const errors = errorsIn(fields);
    if (!isEmptyObject(errors)) {
      workspace.setModal(user, { ...modal, errors });
      return { ackMs: 0, errors };
    }
    const sent = { ...viewEvent('view_submission', user, modal, fields), trigger_id: triggers.issue(user) };
    const { ackMs, payload } = await sockets.deliver('interactive', sent, true);
    // The app may have opened another modal meanwhile, which this answer does not concern.
    if (workspace.modal(user)?.id === modal.id) honourAck(() => workspace.setModal(user, afterAnswer(modal, payload)));
    return { ackMs, errors: workspace.modal(user)?.errors ?? {} };
  }

  async function dismiss(user: UserId): Promise<void> {
    const modal = openModal(user);
    workspace.setModal(user, undefined);
    if (modal.notify_on_close) await sockets.deliver('interactive', viewEvent('view_closed', user, modal, []), false);
  }

  const say = (user: UserId, text: string, channel: ChannelId = 'CKAFKA', thread_ts?: string): Message =>
    workspace.post({ channel, thread_ts, text: escapeEntities(text) }, user);

  return { command, click, openHome, clickInHome, submit, dismiss, say };
}

function findButton(blocks: Block[], label: string, inBlock?: string) {
  const buttons = blocks.flatMap((block, index) =>
    buttonsOf(block).map((button) => ({ button, blockId: blockIdOf(block, index) })),
  );
  const found = buttons.find(({ button, blockId }) => button.text.text === label && blockId === (inBlock ?? blockId));
  if (!found) throw new Error(`No button [${label}] among [${buttons.map(({ button }) => button.text.text).join()}].`);
  return found;
}

function afterAnswer(modal: Modal, payload: unknown): Modal | undefined {
  const answer = parseOrRefuse(submissionAnswer, payload);
  if (answer.response_action === 'update') return { ...answer.view, id: modal.id, errors: {} };
  if (answer.response_action !== 'errors') return undefined;
  const inputs = fillIn(modal, {}).map(({ blockId }) => blockId);
  const stray = Object.keys(answer.errors).find((blockId) => !inputs.includes(blockId));
  if (stray) throw new SlackError('invalid_arguments', `no input block has the id ${stray}`);
  return { ...modal, errors: answer.errors };
}
