import { partitionKey } from '../../domain/cluster.ts';
import { Refusal } from '../../domain/errors.ts';
import { ALL } from '../../domain/pacing.ts';
import { readingsOf } from '../../domain/usage.ts';
import { clip } from '../../domain/wording.ts';
import { change } from '../command.ts';
import { only, phrase, positional, topics, word } from '../grammar/fields.ts';
import { FOR_COPIES } from '../grammar/options.ts';
import { gatherHandover, planHandover } from '../migration/handover.ts';
import { gatherGroup, planGroupMoves } from '../planning/group-moves.ts';
import { gatherTopics } from '../reading/facts.ts';
import { choosePartitions, locate, located, readPoint, showPoint } from '../reading/point.ts';

export const offsets = change({
  name: 'offsets',
  summary: 'moves a stopped group',
  example: 'billing orders to=2h',
  fields: {
    group: positional(word('<group>', "the group's id")),
    topics,
    to: phrase(
      '<earliest, latest, time, age or offset>',
      "the next record to read: earliest, latest, 2026-01-31 22:00, 2h or 1500; or job:42, to carry a group over to that shrink's new topic",
    ),
    only,
  },
  defaults: { canary: 0, batch: ALL, parallel: ALL },
  ignores: FOR_COPIES,

  async gather(args, terms, sources) {
    const { kafka } = sources;
    const [, job] = /^job: ?#?(\d{1,15})$/i.exec(args.to) ?? [];
    if (job !== undefined) {
      if (args.only) throw new Refusal('to=job: moves a group on every partition, so it takes no only=.');
      const handover = await gatherHandover(sources, terms, Number(job), args.group, args.topics);
      return { seen: handover.seen, handover };
    }
    const point = readPoint('to', args.to, { earliest: 'start', latest: 'end' }, terms);
    const facts = await gatherTopics(kafka, args.topics, terms, { movesOptional: true });
    const found = await gatherGroup(sources, facts, args.group, facts.seen.focus);
    // A glob means the group's own topics. Only a name gives it a new one.
    const chosen = facts.seen.focus.filter(
      (topic) => args.topics.includes(topic) || readingsOf(found, topic).some(({ group }) => group === args.group),
    );
    if (chosen.length === 0) throw new Refusal(`Group ${found.group.id} has no offsets on any of those topics.`);
    const targets = await locate(kafka, found.logs, point);
    return { seen: found.seen, plain: { ...found, logs: located(found.logs, targets), chosen, point, targets } };
  },

  plan({ handover, plain: facts }, args, { now, pacing }) {
    if (handover) {
      return {
        ...planHandover(handover, now),
        title: `Carry ${clip(args.group, 40)} over to ${clip(handover.plan.target.topic, 40)}`,
      };
    }
    const destinations = facts.chosen.map((topic) => {
      const { partitions, findings } = choosePartitions(facts.seen, topic, args.only);
      const to = (partition: number) => facts.targets.get(partitionKey({ topic, partition }))?.toString() ?? null;
      return { topic, findings, offsets: partitions.map((partition) => ({ partition, to: to(partition) })) };
    });
    return {
      ...planGroupMoves(facts, destinations, now),
      title: `Move ${clip(args.group, 30)} on ${clip(args.topics.join(' '), 30)} to ${showPoint(facts.point, pacing.zone)}`,
    };
  },
});
