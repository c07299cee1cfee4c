import { memoize, uniq } from 'es-toolkit';
import { type BrokerId, partitionsIn } from '../domain/cluster.ts';
import { isCordoned, type Room, roomOn } from '../domain/disk.ts';
import { blocker, type Finding } from '../domain/findings.ts';
import { raise } from '../domain/maps.ts';
import { dirsOf, isLive, partitionBytes, type Seen, whyNoDirs } from '../domain/seen.ts';
import { agree, bytes, named, percent } from '../domain/wording.ts';
import type { Moves } from './move-checks.ts';

export function bytesByTarget({
  topic,
  courses,
  seen,
}: Pick<Moves, 'topic' | 'courses' | 'seen'>): Map<BrokerId, number> {
  const received = new Map<BrokerId, number>();
  for (const course of courses) {
    const size = partitionBytes(seen, topic, course.partition);
    for (const broker of course.added) raise(received, broker, size);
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
    const message = `${named('broker', cordoned)} ${agree(cordoned, 'is', 'are')} cordoned, and must receive nothing.`;
    return [blocker('cordoned', topic, message)];
  }
  const states = partitionsIn(seen, topic);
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
