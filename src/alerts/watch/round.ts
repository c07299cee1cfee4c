import { sumBy } from 'es-toolkit';
import type { Deed } from '../../domain/deed.ts';
import { FORMAT } from '../../domain/job.ts';
import { groupBy } from '../../domain/maps.ts';
import type { Memory, Problem, Snooze } from '../../domain/watch.ts';
import { review } from './bulletins.ts';
import { followReadings } from './readings.ts';
import type { Scene } from './rule.ts';
import { RULES } from './rules.ts';
import { followTopics } from './topics.ts';

export const SHORTEST_PERIOD_MS = 10_000;
/** For each thousand partitions and committed offsets, so that watching stays a small share of a core. */
const LONGER_BY_MS = 7000;
/** After a round this late, a problem seen before and after may be two brief ones. */
const LATE_MS = 60_000;

type Given = { deeds: readonly Deed[]; snoozes: readonly Snooze[]; cluster: string; now: number };

/** The memory after one more look. */
export function nextMemory(memory: Memory, scene: Scene, { deeds, ...given }: Given): Memory {
  const { round } = memory;
  const { now } = given;
  const byTopic = groupBy(deeds, topicOf);
  const past = {
    topics: followTopics(memory.topics, scene, byTopic, { lastAt: round.at, now }),
    readings: scene.readers
      ? followReadings(memory.readings, scene, byTopic, { lastAt: round.groupsAt, now })
      : memory.readings,
  };
  const found = RULES.flatMap((rule) => rule.find(scene, past).map((each) => ({ ...each, rule: rule.name })));
  const sees = (problem: Problem) => RULES.find(({ name }) => name === problem.rule)?.sees(scene, problem) ?? true;
  const suspects = now - round.nextAt < LATE_MS ? memory.suspects : new Map();
  const { lastAlert, ...posted } = review({ ...memory, ...round, suspects }, { ...given, found, sees });

  const size =
    sumBy([...scene.topics.values()], ({ partitions }) => partitions.length) +
    sumBy(scene.readers ?? [], ({ committed }) => committed.length);
  const nextAt = now + SHORTEST_PERIOD_MS + Math.floor(size / 1000) * LONGER_BY_MS;
  const groupsAt = scene.readers ? now : round.groupsAt;
  return {
    ...past,
    ...posted,
    round: { format: FORMAT, number: round.number + 1, at: now, groupsAt, nextAt, lastAlert },
  };
}

const topicOf = (deed: Deed) => (deed.kind === 'configure' ? deed.item.resource.name : deed.item.topic);
