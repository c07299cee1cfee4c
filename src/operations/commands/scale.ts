import { countBy, range } from 'es-toolkit';
import type { Replicas } from '../../domain/cluster.ts';
import { present, Refusal } from '../../domain/errors.ts';
import { blocker, type Finding, warning } from '../../domain/findings.ts';
import { LIMITS } from '../../domain/limits.ts';
import { replicasOf, type Seen } from '../../domain/seen.ts';
import { clip, count } from '../../domain/wording.ts';
import type { Site } from '../../placement/model.ts';
import { placeReplicas } from '../../placement/place.ts';
import { change } from '../command.ts';
import { optional, topics, whole } from '../grammar/fields.ts';
import { checkNotMoving } from '../planning/checks.ts';
import { leastPossible } from '../planning/draft.ts';
import { checkGrowth, growthNotes, growthSteps } from '../planning/growth.ts';
import { type Placed, planMoves } from '../planning/moves.ts';
import { checkRacks, piecesBesides, type Survey, surveyOf } from '../planning/survey.ts';
import { gatherTopics } from '../reading/facts.ts';
import { attempt, observeReaders } from '../reading/observe.ts';
import { protectedLeftOut } from '../reading/select.ts';

type Target = { replicas: number | undefined; partitions: number | undefined };

export const scale = change({
  name: 'scale',
  summary: 'raises or lowers the replication factor; adds partitions',
  example: 'biz-* replicas=3',
  fields: {
    topics,
    replicas: optional(whole('the replication factor to reach', 1, 32_767)),
    partitions: optional(whole('the partition count to grow to', 1, LIMITS.partitionsInTopic)),
  },

  async gather(args, terms, { kafka }) {
    if (args.replicas === undefined && args.partitions === undefined) {
      throw new Refusal(
        `Say what to scale to, with replicas=N, partitions=N or both.\nExample: scale biz-* replicas=3`,
      );
    }
    const [facts, readers] = await Promise.all([
      gatherTopics(kafka, args.topics, terms),
      args.partitions === undefined ? undefined : attempt(() => observeReaders(kafka)),
    ]);
    return { ...facts, readers };
  },

  plan(facts, args, terms) {
    const { seen } = facts;
    const { replicas, partitions = 0 } = args;
    const survey = surveyOf(seen, terms.pacing.maxDisk);
    const findings = protectedLeftOut(args.topics, seen.topics.keys(), terms);
    const changing: string[] = [];
    const unchanged: string[] = [];
    for (const topic of seen.focus) {
      const today = replicasOf(seen, topic);
      const grows = partitions > today.length;
      if (args.partitions !== undefined && partitions < today.length)
        findings.push(cannotShrink(topic, today.length, partitions));
      if (seen.moves.has(topic)) findings.push(...checkNotMoving(seen, topic));
      else if (grows || today.some(({ length }) => length !== (replicas ?? length))) {
        changing.push(topic);
        findings.push(...checkEnoughBrokers(survey.sites, topic, today, replicas, grows));
        if (grows) findings.push(...checkGrowth(facts, terms.policy, topic));
      } else if (today.length === (args.partitions ?? today.length)) unchanged.push(topic);
    }

    const planned = planMoves(facts, survey, terms, changing, [...findings, ...checkRacks(seen, changing)], (chosen) =>
      place(survey, chosen, args),
    );
    const goals = [args.partitions && count(args.partitions, 'partition'), replicas && count(replicas, 'replica')];
    return {
      ...planned,
      title: `Scale ${clip(args.topics.join(' '), 80)} to ${goals.filter(Boolean).join(' of ')}`,
      unchanged,
      notes: [...partitionGroups(seen, args), ...growthNotes(planned.tasks, facts.readers)],
      least: leastPossible(planned.tasks),
    };
  },
});

function partitionGroups(seen: Seen & { focus: readonly string[] }, { partitions }: Target): string[] {
  if (partitions === undefined) return [];
  const sides = countBy(seen.focus, (topic) => Math.sign(replicasOf(seen, topic).length - partitions));
  return [`Partitions: ${sides[-1] ?? 0} to grow · ${sides[0] ?? 0} already there · ${sides[1] ?? 0} above the target`];
}

const cannotShrink = (topic: string, partitions: number, wanted: number): Finding =>
  warning(
    'above-target',
    topic,
    `it keeps its ${count(partitions, 'partition')}, since Kafka cannot remove any. Having fewer takes a migration to a new name: shrink <topic> partitions=${wanted}.`,
  );

function checkEnoughBrokers(
  sites: readonly Site[],
  topic: string,
  today: readonly Replicas[],
  replicas: number | undefined,
  grows: boolean,
): Finding[] {
  const open = new Set(sites.filter(({ state }) => state === 'open').map(({ id }) => id));
  const cordoned = sites.filter(({ state }) => state === 'closed').map(({ id }) => id);
  const homesFor = (held: Replicas) => open.size + held.filter((broker) => cordoned.includes(broker)).length;
  const needed = Math.max(replicas ?? 0, grows ? present(today[0]).length : 0);
  const homes = Math.min(...(grows ? [[]] : today).map(homesFor));
  const message = `${count(needed, 'replica')} need as many live${cordoned.length > 0 ? ', uncordoned' : ''} brokers, and there ${homes === 1 ? 'is' : 'are'} ${homes}. Ask for fewer, or add brokers.`;
  return needed > homes ? [blocker('too-few-brokers', topic, message)] : [];
}

/** Kafka gives new partitions the topic's present factor, so they are made with that and then scaled with the rest. */
function place(survey: Survey, chosen: readonly string[], target: Target): Placed[] {
  const byTopic = chosen.map((topic) => {
    const today = present(survey.pieces.get(topic));
    const factor = present(today[0]).replicas.length;
    const fresh = range(today.length, Math.max(today.length, target.partitions ?? 0));
    const wanted = Math.max(factor, target.replicas ?? 0);
    const pieces = [
      // Spelt out, since V8 is slow to add a field to a spread.
      ...today.map(({ partition, replicas, isr, bytes }) => ({
        topic,
        partition,
        replicas,
        isr,
        bytes,
        wanted: target.replicas ?? replicas.length,
      })),
      ...fresh.map((partition) => ({ topic, partition, replicas: [], isr: [], bytes: 0, wanted })),
    ];
    return { topic, factor, pieces, existing: today.map(({ replicas }) => replicas) };
  });
  const placed = placeReplicas(
    survey.sites,
    piecesBesides(survey, chosen),
    byTopic.flatMap(({ pieces }) => pieces),
  );

  let taken = 0;
  return byTopic.map(({ topic, factor, pieces, existing }) => {
    const lists = placed.slice(taken, taken + pieces.length);
    taken += pieces.length;
    const added = lists.slice(existing.length).map((replicas) => replicas.slice(0, factor));
    const to = lists.map((replicas) => replicas.slice(0, target.replicas));
    return { topic, from: [...existing, ...added], to, before: growthSteps(topic, existing, added) };
  });
}
