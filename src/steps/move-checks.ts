import { ascending, type BrokerId, numbersOf, partitionsIn, type TopicPartition } from '../domain/cluster.ts';
import { blocker, type Finding, warning } from '../domain/findings.ts';
import { type Course, isReorder } from '../domain/flight.ts';
import { isLive, resourceKey, type Seen, topicResource } from '../domain/seen.ts';
import { agree, count, named, partitionsNamed } from '../domain/wording.ts';
import { checkDisks } from './disk-checks.ts';
import { minIsrIn, minIsrOf } from './min-isr.ts';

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
  for (const course of courses) {
    if (isReorder(course)) continue;
    const needed = isOffline(seen, course) ? [...course.from, ...course.to] : course.to;
    for (const broker of needed) if (!isLive(seen, broker)) dead.add(broker);
  }
  return ascending(dead);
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

function checkReplicas(moves: Moves): Finding[] {
  const { topic, courses, seen } = moves;
  const offline = numbersOf(courses.filter((course) => isOffline(seen, course)));
  if (offline.length > 0) {
    const message = `${partitionsNamed(offline)} ${agree(offline, 'is', 'are')} offline, and an offline partition is never moved. Bring its broker back first.`;
    return [blocker('offline', topic, message)];
  }
  const dead = deadDependencies(courses, seen);
  if (dead.length === 0) return checkInSync(moves);
  const message = `the change depends on ${named('broker', dead)}, which ${agree(dead, 'is', 'are')} down. Try again once it is back, or drain it.`;
  return [blocker('broker-down', topic, message)];
}

function checkInSync({ topic, courses, seen }: Moves): Finding[] {
  const states = partitionsIn(seen, topic);
  // A partition that the plan has yet to add has nothing to lag behind.
  const isrOf = ({ partition, to }: Course) => states[partition]?.isr ?? to;
  const isBehind = (course: Course, broker: BrokerId) =>
    !isrOf(course).includes(broker) && !course.added.includes(broker);
  const lagging = courses.filter((course) => !isReorder(course) && course.to.some((id) => isBehind(course, id)));
  if (lagging.length === 0) return [];

  const thin = lagging.filter((course) => {
    const inSync = course.to.filter((id) => !isBehind(course, id)).length;
    return inSync < isrOf(course).length && inSync < minIsrOf(seen, topic);
  });
  if (thin.length > 0) {
    const message = `${partitionsNamed(numbersOf(thin))} would lose in-sync replicas and keep lagging ones. Try again once they have caught up.`;
    return [blocker('in-sync', topic, message)];
  }
  const message = `${partitionsNamed(numbersOf(lagging))} ${agree(lagging, 'has', 'have')} replicas that are not in sync, which can stall the move. Try again once they have caught up.`;
  return [blocker('lagging', topic, message)];
}
