import { sum } from 'es-toolkit';
import { partitionKey, type Settings } from '../../domain/cluster.ts';
import { byPartition, type Log } from '../../domain/log.ts';
import { topicSettings, whyUnsized } from '../../domain/seen.ts';
import { hasPolicy } from '../../domain/settings.ts';
import { showTime } from '../../domain/time.ts';
import { lagOf, logsOf, type Reading, readingsOf, whatIsUnknown } from '../../domain/usage.ts';
import { bytes, figure } from '../../domain/wording.ts';
import type { Sources } from '../command.ts';
import { gatherEvidence } from './evidence.ts';
import type { MoveFacts } from './facts.ts';
import { observeBrokerSettings, partitionsOf } from './observe.ts';

/** End offsets are read this far apart, to see whether they move. */
export const SAMPLE_MS = 1000;
const AUTO_CREATE = 'auto.create.topics.enable';

export type Activity = {
  topic: string;
  bytes: number;
  unsized: boolean;
  compacted: boolean;
  logs: Log[];
  /** By the producers' clocks. Unknown where retention has left no record to ask. */
  lastWrite: number | 'never' | 'unknown';
  /** Some partition was written to, and has no record left to say when. */
  emptied: boolean;
  now: 'quiet' | 'being written' | 'open transaction';
  groups: (Reading & { lag: number })[];
  /** What could not be read, which leaves the rest in doubt. */
  unknown?: string;
};

/** Who writes and reads the topics in focus. The number of requests depends only on the brokers. */
export async function gatherActivity(
  { kafka, wait }: Pick<Sources, 'kafka' | 'wait'>,
  facts: MoveFacts & { seen: { focus: readonly string[] } },
) {
  const { seen } = facts;
  const partitions = partitionsOf(seen, seen.focus);
  const earlier = byPartition(await kafka.offsets(partitions, 'end'));
  const pause = wait(SAMPLE_MS);
  const [evidence, newest, brokerSettings] = await Promise.all([
    gatherEvidence(kafka, facts, seen.focus, pause),
    kafka.findRecords(partitions, 'newest'),
    observeBrokerSettings(kafka, seen, [AUTO_CREATE]),
  ]);
  const times = new Map(newest.map((found) => [partitionKey(found), found.record?.time]));

  const activities = seen.focus.map((topic): Activity => {
    const logs = logsOf(evidence, topic);
    const settings = topicSettings(seen, topic);
    const unsampled = logs.some((log) => !earlier.has(partitionKey(log)) || !times.has(partitionKey(log)));
    const writing = logs.some((log) => log.end > (earlier.get(partitionKey(log)) ?? log.end));
    const written = logs.filter(({ end }) => end > 0n);
    const known = written.flatMap((log) => (log.start < log.end ? (times.get(partitionKey(log)) ?? []) : []));
    return {
      topic,
      logs,
      bytes: sum(seen.sizes.get(topic) ?? []),
      unsized: whyUnsized(seen, topic) !== undefined,
      compacted: hasPolicy(settings?.['cleanup.policy']?.value, 'compact'),
      lastWrite: lastWriteOf(known, written),
      emptied: known.length < written.length,
      now: writing ? 'being written' : restingState(logs),
      groups: readingsOf(evidence, topic).map((reading) => ({ ...reading, lag: lagOf(reading, logs) })),
      unknown: whatIsUnknown(evidence, topic) ?? whatIsUnread(unsampled, settings),
    };
  });
  // A broker that does not say is taken to keep Kafka's default.
  const autoCreates = brokerSettings.some((answer) => !answer.ok || answer.value[AUTO_CREATE]?.value !== 'false');
  return { activities, autoCreates };
}

function lastWriteOf(times: readonly number[], written: readonly Log[]): Activity['lastWrite'] {
  if (times.length > 0) return Math.max(...times);
  return written.length > 0 ? 'unknown' : 'never';
}

const restingState = (logs: readonly Log[]) =>
  logs.some(({ stable, end }) => stable < end) ? 'open transaction' : 'quiet';

function whatIsUnread(unsampled: boolean, settings: Settings | undefined): string | undefined {
  if (unsampled) return 'a leader did not answer';
  return settings ? undefined : 'its settings cannot be read';
}

export const wasWrittenSince = ({ lastWrite, now }: Activity, since: number): boolean =>
  now !== 'quiet' || (typeof lastWrite === 'number' && lastWrite >= since);

/** A stopped group does not count, since its offsets outlive it by days. */
export const isUnusedSince = (activity: Activity, since: number): boolean =>
  !wasWrittenSince(activity, since) && !activity.groups.some(({ live }) => live);

export const WHAT_IS_UNSEEN =
  "Record times are the producers' own, so an old one is no proof of quiet. Steward cannot see readers that never commit, or data in tiered storage.";

/** A row for each topic, and one more for each further group. */
export function activityTable(activities: readonly Activity[], zone: string): string[][] {
  const rows = activities.flatMap(({ topic, bytes: size, unsized, compacted, lastWrite, now, groups, unknown }) => {
    const [first = unknown === undefined ? 'none' : '?', ...more] = groups.map(
      ({ group, live, lag }) => `${group} (${live ? 'live' : 'stopped'}, lag ${figure(lag)})`,
    );
    const newest = typeof lastWrite === 'number' ? showTime(lastWrite, zone, 'short') : lastWrite;
    const state = unknown === undefined ? [newest, now] : ['?', '?'];
    return [
      [topic, `${unsized ? '?' : bytes(size)}${compacted ? ', compacted' : ''}`, ...state, first],
      ...more.map((group) => ['', '', '', '', group]),
    ];
  });
  return [['Topic', 'size', 'newest record', 'now', 'groups'], ...rows];
}
