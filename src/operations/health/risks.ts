// What works now, and would not after the next failure or growth.
import { groupBy, maxBy, minBy, partition, upperFirst } from 'es-toolkit';
import { type Replicas, topicsIn } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import { byName } from '../../domain/names.ts';
import { isProtected } from '../../domain/policy.ts';
import { resourceKey, topicResource } from '../../domain/seen.ts';
import { agree, bytes, count, list } from '../../domain/wording.ts';
import { judge, type Load, type SiteLoad } from '../../placement/judge.ts';
import { evenLeaders } from '../../placement/leaders.ts';
import type { Piece } from '../../placement/model.ts';
import { rebalance } from '../../placement/rebalance/rebalance.ts';
import { minIsrIn } from '../../steps/min-isr.ts';
import { checkRacks } from '../planning/survey.ts';
import { type Check, type Checkup, firstOf, some } from './check.ts';

const USUAL_REPLICAS = 3;
/** The gap between the fullest broker and the emptiest that is worth a word, as a share of the fullest. */
const SKEW = 0.3;
const TOLERANCE = 0.1;
const LEAST_GAP = { bytes: 10_000_000, leaders: 3 };

export const thinReplication: Check = ({ scene, survey }) => {
  const brokers = survey.sites.filter(({ state }) => state === 'open').length;
  const thin = [...survey.pieces].flatMap(([topic, pieces]) => {
    const least = minIsrIn(scene.settings.get(resourceKey(topicResource(topic))));
    const factors = pieces.map(({ replicas }) => replicas.length);
    const [fewest, most] = [Math.min(...factors), Math.max(...factors)];
    const target = Math.min(brokers, Math.max(USUAL_REPLICAS, least + 1, most));
    return fewest <= least && target > least && target >= most ? { topic, target, single: fewest === 1 } : [];
  });
  return Object.values(groupBy(thin, ({ single, target }) => `${String(single)} ${target}`)).map((alike) => {
    const { single, target } = present(alike[0]);
    const topics = alike.map(({ topic }) => topic).sort(byName);
    const have = `${list(topics)} ${agree(topics, 'has', 'have')}`;
    return {
      level: 'warning',
      code: single ? 'one-replica' : 'no-spare-replica',
      text: single
        ? `${have} only one replica, so a lost disk loses records.`
        : `${have} no more replicas than min.insync.replicas, so one broker's restart stops writes with acks=all.`,
      topics,
      advice: `Add replicas${firstOf(topics)}`,
      command: `scale ${some(topics)} replicas=${target}`,
      button: `Plan ${target} replicas`,
    };
  });
};

export const rackSpread: Check = ({ seen, judged: { shortOfRacks } }) => {
  const [mixed] = checkRacks(seen, ['']);
  if (mixed) {
    const text = upperFirst(mixed.message);
    return [{ level: 'warning', code: 'racks', text, advice: 'Then check', command: 'brokers' }];
  }
  if (shortOfRacks.length === 0) return [];
  const topics = topicsIn(shortOfRacks).sort(byName);
  return [
    {
      level: 'warning',
      code: 'rack-spread',
      text: `${count(shortOfRacks.length, 'partition')} of ${list(topics)} could span more racks, so losing a rack costs more than it need.`,
      topics,
      advice: `Spread them${firstOf(topics)}`,
      command: `rebalance ${some(topics)}`,
      button: 'Plan to spread racks',
    },
  ];
};

/** Evenness means nothing while a broker is away or replicas are on the move. */
const isSettled = ({ seen, loads }: Checkup) =>
  seen.moves.size === 0 && loads.every(({ state, outOfSync }) => state !== 'down' && outOfSync === 0);

type Planner = (fixed: Piece[], movable: Piece[]) => Replicas[];

/** The two brokers that are furthest apart, if the planner would close a good part of the gap. */
function mendableSkew(checkup: Checkup, measure: keyof typeof LEAST_GAP & keyof Load, plan: Planner) {
  const { survey, judged, policy } = checkup;
  const open = new Set(survey.sites.flatMap(({ id, state }) => (state === 'open' ? id : [])));
  if (!isSettled(checkup) || open.size < 2) return undefined;
  const extremes = (loads: readonly SiteLoad[]) => {
    const amounts = loads.flatMap(({ id, after }) => (open.has(id) ? { id, amount: after[measure] } : []));
    const [most, least] = [
      present(maxBy(amounts, ({ amount }) => amount)),
      present(minBy(amounts, ({ amount }) => amount)),
    ];
    return { most, least, gap: most.amount - least.amount };
  };
  const today = extremes(judged.loads);
  if (today.gap < Math.max(LEAST_GAP[measure], today.most.amount * SKEW)) return undefined;

  const [spared, free] = partition([...survey.pieces], ([topic]) => isProtected(policy, topic));
  const [fixed, movable] = [spared.flatMap(([, pieces]) => pieces), free.flatMap(([, pieces]) => pieces)];
  const targets = plan(fixed, movable);
  const planned = [...movable, ...fixed].map((piece, index) => ({
    ...piece,
    target: targets[index] ?? piece.replicas,
  }));
  return extremes(judge(survey.sites, planned).loads).gap < today.gap * (1 - SKEW) ? today : undefined;
}

export const unevenData: Check = (checkup) => {
  const { sites } = checkup.survey;
  const skew = mendableSkew(checkup, 'bytes', (fixed, movable) => rebalance(sites, fixed, movable, TOLERANCE).targets);
  if (!skew) return [];
  const { most, least } = skew;
  const text = `Broker ${most.id} holds ${bytes(most.amount)}, and broker ${least.id} only ${bytes(least.amount)}.`;
  return [
    {
      level: 'notice',
      code: 'uneven-data',
      text,
      advice: 'Even them out',
      command: 'rebalance',
      button: 'Plan to rebalance',
    },
  ];
};

export const unevenLeaders: Check = (checkup) => {
  const { seen, survey, policy } = checkup;
  const fix = { level: 'notice', advice: 'This copies nothing', command: 'elect', button: 'Plan to elect' } as const;
  const skew = mendableSkew(checkup, 'leaders', (fixed, movable) => evenLeaders(survey.sites, fixed, movable));
  if (skew) {
    const { most, least } = skew;
    const text = `Broker ${most.id} is the preferred leader of ${count(most.amount, 'partition')}, and broker ${least.id} of ${least.amount}.`;
    return [{ ...fix, code: 'uneven-leaders', text }];
  }
  const unseated = [...seen.topics.values()]
    .filter(({ name }) => !isProtected(policy, name))
    .flatMap(({ partitions }) => partitions.filter(({ leader, replicas }) => leader !== replicas[0]));
  if (!isSettled(checkup) || unseated.length === 0) return [];
  const text = `${count(unseated.length, 'partition')} ${agree(unseated, 'is', 'are')} not led by the preferred replica, which is in sync.`;
  return [{ ...fix, code: 'not-preferred', text }];
};
