import { mean } from 'es-toolkit';
import { type Action, line, type Part, type View } from '../domain/view.ts';
import { count, duration, figure, rate } from '../domain/wording.ts';
import { SAMPLE_MS, type Throughput } from '../operations/reading/throughput.ts';
import { dotted } from './common.ts';
import { type Audience, buttonsFor, commandFor, shortName, unreadLines } from './look.ts';

/** Shrinking is a migration, so it is worth a word only at this many times what gives room. */
const FAR_TOO_MANY = 4;
const HOT = 2;

/** Rates are in bytes a second. `group` is the one whose consumers were counted. */
type Advice = {
  topic: string;
  partitions: number;
  peak: number;
  each: number;
  measured?: Throughput;
  consumers: number;
  group?: string;
  forThroughput: number;
  needed: number;
  withRoom: number;
  sizes: readonly number[];
  compacted: boolean;
  protected: boolean;
  unread: string[];
};

export function adviceCard(audience: Audience, advice: Advice): View {
  const { sizes, ...facts } = advice;
  const { topic, partitions, peak, consumers, needed, withRoom, measured } = advice;
  const title = dotted(`Partitions for ${shortName(topic, 80)}`, audience.cluster);
  const data = { cluster: audience.cluster, ...facts };
  if (peak === 0 && consumers === 0) {
    const example = commandFor(audience, `advise ${topic} peak=50MB/s consumers=8`);
    return {
      title,
      parts: [
        line(
          `It has ${count(partitions, 'partition')}. With no throughput measured in the last day and no consumer seen, there is nothing to go by.`,
        ),
        ...unreadLines(advice.unread),
        line('Give the figures that you expect, such as ', example),
      ],
      data: { ...data, needed: null, withRoom: null, commands: [] },
    };
  }
  const { verdict, offers } = verdictOn(advice);
  return {
    title,
    parts: [
      line(
        { strong: `${count(needed, 'partition')}, or ${figure(withRoom)} for room.` },
        ` It has ${figure(partitions)}. ${verdict}`,
      ),
      ...unreadLines(advice.unread),
      ...offers.map(({ label, words }) => line(`${label}: `, commandFor(audience, words))),
      ...(offers.some(({ words }) => words.startsWith('scale')) ? cautions(advice) : []),
      { table: sumOf(advice) },
      ...(measured ? [measurement(measured)] : []),
    ],
    actions: buttonsFor(audience, offers),
    data: { ...data, commands: offers.map(({ words }) => words) },
  };
}

function verdictOn(advice: Advice): { verdict: string; offers: Action[] } {
  const { topic, partitions, peak, needed, withRoom, unread } = advice;
  const to = (verb: string, target: number, why: string) => ({
    label: `Plan ${count(target, 'partition')}${why}`,
    words: `${verb} ${topic} partitions=${target}`,
  });
  if (advice.protected) return { verdict: 'It is protected, so its partitions stay as they are.', offers: [] };
  const room = withRoom > needed ? [to('scale', withRoom, ', for room')] : [];
  if (partitions < needed) return { verdict: 'That is too few.', offers: [to('scale', needed, ''), ...room] };
  // What was not seen can only raise the need.
  if (unread.length > 0) return { verdict: 'That is enough for what could be seen.', offers: [] };
  if (partitions < withRoom) return { verdict: 'That is enough, with little room.', offers: room };
  if (partitions < withRoom * FAR_TOO_MANY || peak === 0) return { verdict: 'That is enough.', offers: [] };
  return {
    verdict: 'That is far more. Fewer means moving to a new topic.',
    offers: [to('shrink', withRoom, ', in a new topic')],
  };
}

function sumOf({ peak, each, consumers, group, forThroughput, needed, withRoom }: Advice): string[][] {
  const whose = group === undefined ? '' : ` in ${shortName(group)}`;
  return [
    ['For', 'sum', 'partitions'],
    ['throughput', `${rate(peak)} at ${rate(each)} a partition`, figure(forThroughput)],
    [
      'consumers',
      consumers > 0 ? `${figure(consumers)}${whose}, with a partition each` : 'none seen',
      figure(consumers),
    ],
    ['both', 'the larger', figure(needed)],
    ['room', 'twice that', figure(withRoom)],
  ];
}

const measurement = ({ now, busiestHour }: Throughput): Part =>
  line(
    `Measured: ${rate(now)} over ${duration(SAMPLE_MS)} just now, and ${rate(busiestHour)} in the last day's busiest hour. A short burst can be higher: give it as peak=.`,
  );

function cautions({ sizes, compacted }: Advice): Part[] {
  const largest = Math.max(...sizes);
  const times = largest / mean(sizes);
  return [
    line(
      `Adding partitions cannot be undone, and sends keys to other partitions${compacted ? ", which strands a compacted topic's old values" : ''}.`,
    ),
    ...(times > HOT
      ? [
          line(
            `Partition ${sizes.indexOf(largest)} holds ${times.toFixed(1)} times the mean. More partitions do not spread one busy key.`,
          ),
        ]
      : []),
  ];
}
