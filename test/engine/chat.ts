import { present } from '../../src/domain/errors.ts';
import { alignTable } from '../../src/domain/view.ts';

const spanText = (span) =>
  typeof span === 'string' ? span : 'actor' in span ? `@${span.actor}` : Object.values(span)[0];

export const textOf = ({ title, parts, actions = [], footer }) =>
  [
    title,
    ...parts.flatMap((part) => ('table' in part ? alignTable(part.table) : part.line.map(spanText).join(''))),
    actions.map(({ label }) => `[${label}]`).join(' '),
    footer,
  ]
    .filter(Boolean)
    .join('\n');

/** Keeps what the engine would tell Slack. `fault` is thrown by every call while it is set. */
export class RecordingChat {
  messages = [];
  calls = 0;
  fault;

  async post({ channel, ts: thread }, view, broadcast) {
    this.#call();
    this.messages.push({ ts: String(this.messages.length), channel, thread, view, broadcast });
    return this.messages.at(-1).ts;
  }

  async update({ ts }, view) {
    this.#call();
    present(this.messages[ts]).view = view;
  }

  async upload({ channel, ts: thread }, file) {
    this.#call();
    this.messages.push({
      ts: String(this.messages.length),
      channel,
      thread,
      file,
      view: { parts: [{ line: [`(${file.name})`] }] },
    });
  }

  #call() {
    this.calls++;
    if (this.fault) throw this.fault;
  }
}
