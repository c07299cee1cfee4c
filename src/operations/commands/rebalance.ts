import { present } from '../../domain/errors.ts';
import { blockedSubjects, type Finding, warning } from '../../domain/findings.ts';
import { ALL } from '../../domain/pacing.ts';
import { type Seen, whyUnsized } from '../../domain/seen.ts';
import { parseShare } from '../../domain/units.ts';
import { agree, bytes, clip, count, list, named, sentence } from '../../domain/wording.ts';
import type { Piece } from '../../placement/model.ts';
import type { Obstacle } from '../../placement/rebalance/obstacles.ts';
import { rebalance as balance, type Rebalance } from '../../placement/rebalance/rebalance.ts';
import { change } from '../command.ts';
import { optional, topics } from '../grammar/fields.ts';
import { checkNotMoving } from '../planning/checks.ts';
import { untouched } from '../planning/draft.ts';
import { planMoves } from '../planning/moves.ts';
import { checkRacks, placeWith, surveyOf } from '../planning/survey.ts';
import { gatherTopics } from '../reading/facts.ts';

const TOLERANCE = 0.05;

const OUTSIDE: readonly Obstacle['kind'][] = ['slight-drift', 'costly-balance', 'coarse-partitions', 'disk-room'];

const isAiling = ({ replicas, isr }: Piece) => isr.length < replicas.length;

export const rebalance = change({
  name: 'rebalance',
  summary: 'evens out the brokers and repairs rack spread, copying as little as it can',
  example: 'tolerance=10%',
  fields: {
    topics: optional(topics),
    tolerance: optional({
      form: '<percent>',
      help: 'how far from its fair share a broker may end; without it, 5% and a little slack for growth',
      takes: 'amount',
      parse: parseShare,
    }),
  },
  defaults: { parallel: ALL, batch: ALL },

  gather: (args, terms, { kafka }) => gatherTopics(kafka, args.topics ?? ['*'], terms),

  plan(facts, args, terms) {
    const { seen } = facts;
    const survey = surveyOf(seen, terms.pacing.maxDisk);
    const tolerance = args.tolerance ?? TOLERANCE;
    const earlier = [...seen.focus.flatMap((topic) => checkNotMoving(seen, topic)), ...checkRacks(seen, seen.focus)];

    let last: { chosen: readonly string[]; result: Rebalance } | undefined;
    const planned = planMoves(facts, survey, terms, seen.focus, earlier, (chosen) =>
      placeWith(survey, chosen, isAiling, (fixed, movable) => {
        // Someone who names a tolerance means it to the letter.
        const grace = args.tolerance === undefined ? undefined : 0;
        last = { chosen, result: balance(survey.sites, fixed, movable, tolerance, grace) };
        return last.result.targets;
      }),
    );
    const { chosen, result } = present(last);
    const { lowerBound, unit } = result;
    // What the planner says of its plan holds only if all of it runs.
    const blocked = blockedSubjects(planned.findings);
    const isWhole = !chosen.some((topic) => blocked.has(topic));
    const obstacles = isWhole ? result.obstacles : [];
    const ailing = seen.focus.flatMap((topic) => survey.pieces.get(topic)?.filter(isAiling) ?? []);
    const band = `${Number((tolerance * 100).toFixed(2))}%`;
    const inBands = isWhole && obstacles.every(({ kind }) => !OUTSIDE.includes(kind));
    const who = survey.sites.some(({ state }) => state === 'closed') ? 'broker that is not cordoned' : 'broker';
    const measure = unit === 'replicas' ? `replicas, since ${whyByCount(seen)}` : 'bytes';
    return {
      ...planned,
      title: `Rebalance ${args.topics ? clip(args.topics.join(' '), 80) : 'the cluster'}`,
      unchanged: untouched(seen.focus, planned),
      least: isWhole ? { unit, amount: lowerBound } : undefined,
      notes: inBands
        ? [`Every ${who} ${planned.tasks.length > 0 ? 'ends' : 'is'} within ${band} of its fair share of ${measure}.`]
        : [],
      findings: [
        ...planned.findings,
        ...obstacles.map((obstacle) => warning(obstacle.kind, undefined, sentence(explain(obstacle, band)))),
        ...ailingWarnings(ailing),
      ],
    };
  },
});

function whyByCount(seen: Seen & { focus: readonly string[] }): string {
  const unsized = seen.focus.map((topic) => whyUnsized(seen, topic)).find(Boolean);
  if (unsized) return `sizes cannot be read (${unsized})`;
  const holdData = seen.focus.some((topic) => seen.sizes.get(topic)?.some(Boolean));
  return holdData ? 'the partitions are all one size' : 'no partition is known to hold data';
}

function explain(obstacle: Obstacle, band: string): string {
  const brokers = named('broker', obstacle.brokers);
  const verb = (one: string, many: string) => agree(obstacle.brokers, one, many);
  switch (obstacle.kind) {
    case 'huge-partition':
      return `partition ${obstacle.partition} of ${obstacle.topic} has ${bytes(obstacle.bytes)}, more than a fair share, and so has ${brokers} to itself`;
    case 'small-rack':
      return `rack ${obstacle.rack} has few brokers for its part of every partition, so ${brokers} must hold more than the others`;
    case 'fixed-load':
      return `${brokers} already ${verb('holds', 'hold')} more than an even share in partitions that stay put`;
    case 'disk-room':
      return `${brokers} ${verb('lacks', 'lack')} the disk space for a fair share`;
    case 'slight-drift':
      return `${brokers} ${verb('is', 'are')} outside ${band} by too little to be worth a move. Say tolerance=${band} to insist`;
    case 'costly-balance':
      return `${brokers} ${verb('ends', 'end')} outside ${band}, because a better balance would copy too much for what it gains, or pile a topic on one broker. Running this again will not help. Say tolerance=${band} to insist`;
    case 'coarse-partitions':
      return `${brokers} ${verb('ends', 'end')} outside ${band}, because the partitions that could move are too large to fit`;
  }
}

function ailingWarnings(ailing: readonly Piece[]): Finding[] {
  const names = list([...new Set(ailing.map(({ topic }) => topic))]);
  const message = `${count(ailing.length, 'partition')} of ${names} ${agree(ailing, 'stays', 'stay')} put, having a replica that is dead or behind.`;
  return ailing.length > 0 ? [warning('lagging', undefined, message)] : [];
}
