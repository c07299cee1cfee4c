import { omitBy } from 'es-toolkit';
import { glossary, line, type Part, type View } from '../../domain/view.ts';
import { sentence } from '../../domain/wording.ts';
import { type Command, look } from '../command.ts';
import { type Fields, optional, positional, word } from '../grammar/fields.ts';
import { exampleOf, findCommand, formOf, takesOptions, usageOf } from '../grammar/grammar.ts';
import { OPTIONS } from '../grammar/options.ts';

const SECTIONS: [string, Command['type'][]][] = [
  ['Change', ['change', 'rerun']],
  ['Steer', ['steer', 'tend']],
  ['Look', ['look']],
];

export const help = look({
  name: 'help',
  summary: 'lists the commands, or explains one',
  example: 'scale',
  fields: { command: optional(positional(word('<command>', "a command's name"))) },
  report: ({ command }, { commands }) => (command ? explain(findCommand(command, commands)) : overview(commands)),
});

export function overview(commands: readonly Command[]): View {
  const parts = SECTIONS.flatMap(([heading, types]) => [
    line({ strong: heading }),
    ...glossary(commands.filter(({ type }) => types.includes(type)).map(({ name, summary }) => [name, summary])),
  ]);
  return {
    title: 'Steward changes Kafka topics safely',
    parts: [...parts, line('Try ', { command: 'scale biz-* replicas=3' }, ', or ', { command: 'help scale' }, '.')],
    data: commands.map((command) => ({ name: command.name, usage: usageOf(command), summary: command.summary })),
  };
}

const explainFields = (fields: Fields): Part[] =>
  glossary(Object.entries(fields).map(([key, field]) => [formOf(key, field), field.help]));

export function explain(command: Command): View {
  const { name, summary, fields, ignores = [] } = command;
  const common = omitBy(OPTIONS, (_, key) => key in fields || ignores.includes(key)) as Fields;
  return {
    title: usageOf(command),
    parts: [
      line(sentence(summary)),
      ...explainFields(fields),
      ...(takesOptions(command) ? [line({ strong: 'Options' }), ...explainFields(common)] : []),
      line('Example: ', { command: exampleOf(command) }),
    ],
    data: { name, usage: usageOf(command), summary },
  };
}
