import { groupBy, sortBy, uniq, uniqBy } from 'es-toolkit';
import { line, type Part, type View } from '../domain/view.ts';
import { count, figure, list, named } from '../domain/wording.ts';
import type { Ailment } from '../operations/health/check.ts';
import { dotted } from './common.ts';
import { type Audience, buttonsFor, commandFor, shortName, unreadLines } from './look.ts';

const LEVELS = { critical: 'Critical', warning: 'Warning', notice: 'Notice' };
const RANKS = Object.keys(LEVELS);
/** Of one kind, so that one fault's many symptoms do not crowd out the rest. */
const MOST_ALIKE = { slack: 3, terminal: 10 };
const MOST_BUTTONS = 5;
/** Slack cuts a span that is much longer, and a command that was cut would be another command. */
const LONGEST_COMMAND = 1400;

type Health = {
  ailments: readonly Ailment[];
  brokers: number;
  topics: number;
  partitions: number;
  /** Jobs that have moves under way. */
  copying: readonly number[];
  unread: readonly string[];
};

export function healthCard(audience: Audience, { ailments, ...health }: Health): View {
  const { brokers, topics, partitions, copying, unread } = health;
  const ranked = sortBy(ailments, [({ level }) => RANKS.indexOf(level)]);
  const tally = Object.entries(groupBy(ranked, ({ level }) => level)).map(([level, { length }]) =>
    count(length, level, level === 'critical' ? level : undefined),
  );
  const status = ranked[0]?.level ?? (unread.length > 0 ? 'unknown' : 'healthy');
  const verdict = tally.join(', ') || (unread.length > 0 ? 'Nothing wrong in what could be seen' : 'Healthy');
  const size = [count(brokers, 'broker'), count(topics, 'topic'), count(partitions, 'partition')];
  const buttons = ranked.flatMap(({ button, command }) => (button ? { label: button, words: command } : []));
  return {
    title: dotted('Health', audience.cluster),
    parts: [
      line({ strong: verdict }, ` · ${dotted(...size)}`),
      ...unreadLines(unread),
      ...(copying.length > 0 ? [line(`Replicas are moving for ${named('job', copying)}.`)] : []),
      ...Object.values(groupBy(ranked, ({ code }) => code)).flatMap((alike) => findings(audience, alike)),
    ],
    failed: status === 'critical',
    actions: buttonsFor(audience, uniqBy(buttons, ({ label }) => label).slice(0, MOST_BUTTONS)),
    data: { cluster: audience.cluster, status, ...health, findings: ranked.map(({ button, ...finding }) => finding) },
  };
}

function findings(audience: Audience, alike: readonly Ailment[]): Part[] {
  const most = MOST_ALIKE[audience.terminal ? 'terminal' : 'slack'];
  const rest = alike.slice(most);
  const where = uniq(
    rest.flatMap(({ topics = [], brokers = [] }) => [
      ...topics.map((topic) => shortName(topic)),
      ...brokers.map((id) => `broker ${id}`),
    ]),
  );
  const more = `And ${figure(rest.length)} more like it${where.length > 0 ? `, on ${list(where)}` : ''}.`;
  return [
    ...alike
      .slice(0, most)
      .flatMap(({ level, text, advice, command }) => [
        line(),
        line({ strong: LEVELS[level] }, ` ${text.replace(/[\w.-]{61,}/g, (name) => shortName(name, 60))}`),
        line(
          `${advice}: `,
          commandFor(
            audience,
            command.length > LONGEST_COMMAND ? command.replace(/only=.*/, 'only=<partitions>') : command,
          ),
        ),
      ]),
    ...(rest.length > 0 ? [line(more)] : []),
  ];
}
