// What is wrong now.

import { sumBy, uniq } from 'es-toolkit';
import { belowMinIsr } from '../../alerts/watch/below-min-isr.ts';
import { leftThrottle } from '../../alerts/watch/left-throttle.ts';
import { offline } from '../../alerts/watch/offline.ts';
import { beforeStart, pastEnd } from '../../alerts/watch/out-of-range.ts';
import { numbersOf, partitionKey, topicsIn } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import { flightsOf } from '../../domain/job.ts';
import { isOutOfRange, lagOfGroup } from '../../domain/lag.ts';
import { isLive } from '../../domain/seen.ts';
import { agree, bytes, count, list, named, percent, ranges, sentence } from '../../domain/wording.ts';
import { groupWord } from '../../views/look.ts';
import { type Ailment, type Check, firstOf, some } from './check.ts';

export const offlinePartitions: Check = ({ scene }) =>
  offline.find(scene).map(({ subject: topic, text, causes = [] }) => ({
    level: 'critical',
    code: offline.name,
    text,
    topics: [topic],
    advice: `No move can repair this. Bring back ${named('broker', causes)}, then check`,
    command: `describe ${topic}`,
  }));

export const failingWrites: Check = ({ scene }) =>
  belowMinIsr.find(scene).map(({ subject: topic, text, causes = [] }) => ({
    level: 'critical',
    code: belowMinIsr.name,
    text,
    topics: [topic],
    advice: `Bring back ${named('broker', causes)}, or move the replicas`,
    command: `drain ${causes.join()}`,
  }));

/** One drain for all, since a move cannot finish while it keeps a replica on another dead broker. */
export const deadBrokers: Check = ({ loads }) => {
  const dead = loads.filter(({ state }) => state === 'down');
  if (dead.length === 0) return [];
  const brokers = dead.map(({ id }) => id);
  const replicas = sumBy(dead, (load) => load.replicas);
  return [
    {
      level: 'critical',
      code: 'broker-down',
      text: sentence(
        `${named('broker', brokers, 20)} ${agree(dead, 'is', 'are')} down, with ${count(replicas, 'replica')}`,
      ),
      brokers,
      advice: agree(dead, 'Start it, or if it is gone for good', 'Start them, or if they are gone for good'),
      command: `drain ${brokers.join()}`,
      button: `Plan to drain ${list(brokers)}`,
    },
  ];
};

export const ailingBrokers: Check = ({ loads }) =>
  loads.flatMap(({ id, state, offlineDirs, outOfSync }): Ailment[] => {
    const about = { brokers: [id], command: `drain ${id}` };
    if (offlineDirs.length > 0) {
      const text = `Broker ${id} has lost ${list(offlineDirs)}.`;
      return [
        { level: 'critical', code: 'disk-offline', text, advice: 'Repair the disk and restart it, or', ...about },
      ];
    }
    if (state === 'down' || outOfSync === 0) return [];
    const text = `Broker ${id} is up, but has ${count(outOfSync, 'replica')} out of sync.`;
    return [
      { level: 'warning', code: 'out-of-sync', text, advice: 'That is usual after a restart. If it lasts', ...about },
    ];
  });

export const fullDisks: Check = ({ loads, policy: { maxDisk } }) => {
  const roomElsewhere = loads.some(({ state, disk }) => state === 'up' && disk && disk.usedShare < maxDisk);
  return loads.flatMap(({ id, disk }) =>
    disk && disk.usedShare > maxDisk
      ? {
          level: 'warning',
          code: 'disk',
          brokers: [id],
          text: `A disk of broker ${id} is ${percent(disk.usedShare)} full, with ${bytes(disk.freeBytes)} free.`,
          ...(roomElsewhere
            ? { advice: "If Kafka's data is what fills it", command: 'rebalance' }
            : { advice: 'No broker has room. Add disk, or find what can go', command: 'topics unused=30d' }),
        }
      : [],
  );
};

export const offsetsOutOfRange: Check = ({ scene }) => {
  const readers = new Map(scene.readers?.map((reader) => [reader.id, reader]));
  return [pastEnd, beforeStart].flatMap((rule) =>
    rule.find(scene).map(({ subject, topic = '', text }) => {
      const reader = present(readers.get(subject.slice(topic.length + 1)));
      const wrong = lagOfGroup(reader, scene, scene.bounds, [topic]).places.filter(isOutOfRange);
      const only = ranges(numbersOf(wrong)).join();
      return {
        level: 'warning',
        code: rule.name,
        text,
        topics: [topic],
        advice: `To read all that is there${reader.members.length > 0 ? ', stop the group, then' : ''}`,
        command: `offsets ${groupWord(reader.id)} ${topic} to=earliest only=${only}`,
      };
    }),
  );
};

export const strayMoves: Check = ({ scene, seen, jobs }) => {
  const owned = new Set(jobs?.flatMap(flightsOf).map(partitionKey));
  const moves = scene.moves?.filter((move) => !owned.has(partitionKey(move))) ?? [];
  if (moves.length === 0) return [];
  const topics = topicsIn(moves);
  const dead = uniq(moves.flatMap(({ adding }) => adding)).filter((id) => !isLive(seen, id));
  const owner = jobs ? 'No job owns that.' : 'Without Redis, Steward cannot tell whether a job owns that.';
  const waiting = dead.length > 0 ? ` It waits for ${named('broker', dead)}.` : '';
  return [
    {
      level: dead.length > 0 ? 'warning' : 'notice',
      code: 'moving',
      text: `${count(moves.length, 'partition')} of ${list(topics)} ${agree(moves, 'is', 'are')} moving. ${owner}${waiting}`,
      topics,
      advice: `${jobs ? 'If it is not wanted' : 'If none does, and it is not wanted'}${firstOf(topics)}`,
      command: `abort ${some(topics)}`,
    },
  ];
};

export const strayThrottles: Check = ({ scene, jobs }) => {
  const found = leftThrottle.find(scene);
  if (found.length === 0) return [];
  const holders = found.map(({ subject, topic }) => topic ?? subject.replace(':', ' '));
  const unsure = jobs ? '' : ' Without Redis, Steward cannot tell whether a job is about to use or clear it.';
  return [
    {
      level: 'warning',
      code: leftThrottle.name,
      text: `Nothing is moving, but a replication throttle is set on ${list(holders)}. It can slow a broker's recovery.${unsure}`,
      topics: found.flatMap(({ topic }) => topic ?? []),
      advice: 'To clear what no job owns',
      command: 'unthrottle',
      button: 'Plan to unthrottle',
    },
  ];
};
