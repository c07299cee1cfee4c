import { memoize, sumBy, uniq } from 'es-toolkit';
import type { BrokerId, Partition, Settings, TopicPartition } from '../domain/cluster.ts';
import { isCordoned, type Room, roomOn } from '../domain/disk.ts';
import { blocker, type Finding, warning } from '../domain/findings.ts';
import { type Course, isReorder } from '../domain/flight.ts';
import type { Answer } from '../domain/kafka.ts';
import { dirsOf, isLive, partitionBytes, resourceKey, type Seen, topicResource, whyNoDirs } from '../domain/seen.ts';
import { agree, bytes, count, named, partitionsNamed, percent } from '../domain/wording.ts';

/** One topic's moves. The same checks judge them for the plan, and again before each wave. */
export type Moves = {
  topic: string;
  courses: readonly Course[];
  seen: Seen;
  maxDisk: number;
  throttled: boolean;
  /** Bytes that other topics will bring to each broker first. */
  incoming: ReadonlyMap<BrokerId, number>;
};

export const checkMoves = (moves: Moves): Finding[] =>
  [checkRights, checkMinIsr, checkReplicas, checkDisks].flatMap((check) => check(moves));

/** The brokers that these moves cannot finish without, and that are down. */
export function deadDependencies(courses: readonly Course[], seen: Seen): BrokerId[] {
  const dead = new Set<BrokerId>();
  for (const course of courses.filter((any) => !isReorder(any))) {
    const needed = isOffline(seen, course) ? [...course.from, ...course.to] : course.to;
    for (const broker of needed) if (!isLive(seen, broker)) dead.add(broker);
  }
  return [...dead].sort((a, b) => a - b);
}

export function isOffline(seen: Seen, { topic, partition }: TopicPartition): boolean {
  const state = seen.topics.get(topic)?.partitions[partition];
  return state !== undefined && (state.leader === undefined || !state.isr.some((broker) => isLive(seen, broker)));
}

function checkRights({ topic, courses, seen, throttled }: Moves): Finding[] {
  if (!throttled || !courses.some((course) => course.added.length > 0)) return [];
  if (seen.topics.get(topic)?.rights.has('alterConfigs')) return [];
  return [blocker('permission', topic, "throttling needs AlterConfigs on this topic. Grant it to Steward's account.")];
}

function checkMinIsr({ topic, courses, seen }: Moves): Finding[] {
  const answer = seen.settings.get(resourceKey(topicResource(topic)));
  if (!answer?.ok) {
    const denied = answer?.failure.code === 'TOPIC_AUTHORIZATION_FAILED';
    const next = denied ? "Grant DescribeConfigs on it to Steward's account." : 'Try again.';
    const reason = answer?.failure.message ?? 'no answer';
    return [blocker(denied ? 'permission' : 'no-evidence', topic, `its settings cannot be read (${reason}). ${next}`)];
  }
  const least = minIsrIn(answer);
  const fewest = Math.min(...courses.filter(({ from, to }) => from.length !== to.length).map(({ to }) => to.length));
  if (fewest < least) {
    const message = `${count(fewest, 'replica')} is below its min.insync.replicas of ${least}. Lower that setting first, or ask for more replicas.`;
    return [blocker('min-isr', topic, message)];
  }
  if (fewest > least) return [];
  const message = `${count(fewest, 'replica')} equals its min.insync.replicas, so one broker's restart will stop acks=all writes.`;
  return [warning('min-isr-equal', topic, message)];
}

export const minIsrIn = (answer: Answer<Settings> | undefined): number =>
  Number((answer?.ok && answer.value['min.insync.replicas']?.value) || 1);

export const minIsrOf = (seen: Seen, topic: string): number =>
  minIsrIn(seen.settings.get(resourceKey(topicResource(topic))));

function checkReplicas(moves: Moves): Finding[] {
  const { topic, courses, seen } = moves;
  const states = seen.topics.get(topic)?.partitions ?? [];
  // Partitions that the plan has yet to add have no state to judge.
  const where = (test: (course: Course, state: Partition) => boolean) =>
    courses
      .filter((course) => {
        const state = states[course.partition];
        return state && test(course, state);
      })
      .map(({ partition }) => partition);

  const offline = where((course) => isOffline(seen, course));
  if (offline.length > 0) {
    const message = `${partitionsNamed(offline)} ${agree(offline, 'is', 'are')} offline, and an offline partition is never moved. Bring its broker back first.`;
    return [blocker('offline', topic, message)];
  }
  const dead = deadDependencies(courses, seen);
  if (dead.length > 0) {
    const message = `the change depends on ${named('broker', dead)}, which ${agree(dead, 'is', 'are')} down. Try again once it is back, or drain it.`;
    return [blocker('broker-down', topic, message)];
  }
  const behind = (course: Course, { isr }: Partition) =>
    isReorder(course)
      ? 0
      : sumBy(course.to, (broker) => Number(!isr.includes(broker) && !course.added.includes(broker)));
  const thin = where((course, state) => {
    const inSync = course.to.length - behind(course, state);
    return inSync < state.isr.length && inSync < minIsrOf(seen, topic) && behind(course, state) > 0;
  });
  if (thin.length > 0) {
    const message = `${partitionsNamed(thin)} would lose in-sync replicas and keep lagging ones. Try again once they have caught up.`;
    return [blocker('in-sync', topic, message)];
  }
  const lagging = where((course, state) => behind(course, state) > 0);
  if (lagging.length === 0) return [];
  const message = `${partitionsNamed(lagging)} ${agree(lagging, 'has', 'have')} replicas that are not in sync, which can stall the move. Try again once they have caught up.`;
  return [blocker('lagging', topic, message)];
}

export function bytesByTarget({
  topic,
  courses,
  seen,
}: Pick<Moves, 'topic' | 'courses' | 'seen'>): Map<BrokerId, number> {
  const received = new Map<BrokerId, number>();
  for (const course of courses) {
    const size = partitionBytes(seen, topic, course.partition);
    for (const broker of course.added) received.set(broker, (received.get(broker) ?? 0) + size);
  }
  return received;
}

type Disk = { live: boolean; cordoned: boolean; room: Room | undefined };

/** A look never changes, and every topic of a plan asks about the same few brokers. */
const knownDisks = new WeakMap<Seen, { maxDisk: number; of: (broker: BrokerId) => Disk }>();

function disksIn(seen: Seen, maxDisk: number): (broker: BrokerId) => Disk {
  const known = knownDisks.get(seen);
  if (known?.maxDisk === maxDisk) return known.of;
  const of = memoize((broker: BrokerId) => ({
    live: isLive(seen, broker),
    cordoned: isCordoned(seen, broker),
    room: roomOn(seen, broker, maxDisk),
  }));
  knownDisks.set(seen, { maxDisk, of });
  return of;
}

export function checkDisks(moves: Moves): Finding[] {
  const { topic, courses, seen, maxDisk, incoming } = moves;
  const diskOf = disksIn(seen, maxDisk);
  const targets: { broker: BrokerId; size: number; room: Room | undefined }[] = [];
  bytesByTarget(moves).forEach((size, broker) => {
    if (diskOf(broker).live) targets.push({ broker, size, room: diskOf(broker).room });
  });
  const cordoned = targets.map(({ broker }) => broker).filter((broker) => diskOf(broker).cordoned);
  if (cordoned.length > 0) {
    return [
      blocker(
        'cordoned',
        topic,
        `${named('broker', cordoned)} ${agree(cordoned, 'is', 'are')} cordoned, and must receive nothing.`,
      ),
    ];
  }
  const states = seen.topics.get(topic)?.partitions ?? [];
  const leaders = courses
    .filter(({ added }) => added.length > 0)
    .map(({ partition }) => states[partition]?.leader)
    .filter((leader) => leader !== undefined);
  const unknown = uniq([
    ...leaders.filter((broker) => !dirsOf(seen, broker)),
    ...targets.filter(({ room }) => !room).map(({ broker }) => broker),
  ]);
  if (unknown.length > 0) {
    const why = whyNoDirs(seen, unknown);
    const message = `${named('broker', unknown)} did not report sizes and free space${why ? ` (${why})` : ''}, so disk headroom cannot be checked.`;
    return [blocker('disk-unknown', topic, message)];
  }

  return targets
    .flatMap(({ broker, size, room }) => {
      const needed = size + (incoming.get(broker) ?? 0);
      if (!room || size === 0 || needed <= room.allowedBytes) return [];
      const state = `broker ${broker} is ${percent(room.usedShare)} full with ${bytes(room.freeBytes)} free, and would receive ${bytes(needed)}`;
      return needed >= room.freeBytes
        ? blocker('disk-full', topic, `${state}. Free some space first.`)
        : blocker('disk', topic, `${state}, ending past the ${percent(maxDisk)} limit. Free some space first.`);
    })
    .sort((a, b) => b.code.localeCompare(a.code))
    .slice(0, 1);
}
