import { difference } from 'es-toolkit';
import { type BrokerId, brokerIds, type Layout, partitionKey, type Replicas } from '../../domain/cluster.ts';
import { present, Refusal } from '../../domain/errors.ts';
import { blocker, type Finding, warning } from '../../domain/findings.ts';
import { byName } from '../../domain/names.ts';
import { ALL } from '../../domain/pacing.ts';
import { isLive, type Seen, topicsOn, without } from '../../domain/seen.ts';
import { vacancyOf } from '../../domain/vacancy.ts';
import { agree, list, named, sentence } from '../../domain/wording.ts';
import { drain as place } from '../../placement/drain.ts';
import type { Piece, Site } from '../../placement/model.ts';
import { isOffline } from '../../steps/move-checks.ts';
import type { Task } from '../../steps/plan.ts';
import { change } from '../command.ts';
import { brokers, optional, positional, urgent } from '../grammar/fields.ts';
import { checkNotMoving } from '../planning/checks.ts';
import { leastPossible } from '../planning/draft.ts';
import { movesAndElections, type Placed, planMoves } from '../planning/moves.ts';
import { checkRacks, everyBroker, placeWith, surveyOf } from '../planning/survey.ts';
import { asIfReverted, checkNoneArriving } from '../planning/yielding.ts';
import { gatherFacts } from '../reading/facts.ts';
import { checkExclusions, isWanted } from '../reading/select.ts';

export const drain = change({
  name: 'drain',
  summary: 'empties brokers, protected topics included; works on a dead broker',
  example: '4',
  fields: {
    brokers: positional(brokers('the brokers to empty, by id')),
    to: optional(brokers('the only brokers that may receive')),
    urgent,
  },
  defaults: { parallel: ALL, batch: ALL },

  async gather(args, terms, { kafka, history }) {
    const focus = (layout: Layout) => {
      checkExclusions([...layout.topics.keys()], terms);
      return topicsOn(layout, args.brokers)
        .filter((topic) => isWanted(topic, terms))
        .sort(byName);
    };
    const { seen, rights } = await gatherFacts(kafka, { focus });
    const jobs = args.urgent && seen.moves.size > 0 ? await (await history()).unfinished() : [];
    const yielding = jobs.filter(({ clusterId, pacing }) => clusterId === seen.clusterId && !pacing.urgent);
    return { seen: { ...seen, ...asIfReverted(seen, yielding) }, rights, today: seen, yielding };
  },

  plan(facts, args, terms) {
    const { seen, today, yielding } = facts;
    const surveyed = surveyOf(seen, terms.pacing.maxDisk);
    const survey = { ...surveyed, sites: drainSites(surveyed.sites, args.brokers, args.to) };
    const isOnThem = (replicas: Replicas) => replicas.some((broker) => args.brokers.includes(broker));
    const open = receiversIn(survey.sites, args.brokers);
    const stuck = (piece: Piece) => (isOnThem(piece.replicas) ? whyStuck(seen, piece, args.brokers, open) : []);

    let placed: Placed[] = [];
    const earlier = [...seen.focus.flatMap((topic) => checkNotMoving(seen, topic)), ...checkRacks(seen, seen.focus)];
    const planned = planMoves(facts, survey, terms, seen.focus, earlier, (chosen) => {
      placed = placeWith(
        survey,
        chosen,
        (piece) => stuck(piece).length > 0,
        (fixed, movable) => place(survey.sites, fixed, movable),
      );
      return placed.map((topic) => withLeadersOffFirst(seen, topic, args.brokers));
    });
    const leftBehind = placed.flatMap(({ topic, to }) =>
      present(survey.pieces.get(topic))
        .filter(({ partition }) => isOnThem(present(to[partition])))
        .map((piece) => stuck(piece)[0] ?? homeless(piece)),
    );

    const leaves = (piece: Piece) => isOnThem(piece.replicas) && stuck(piece).length === 0;
    const fewestInSync = ({ name }: Task) =>
      Math.min(...present(survey.pieces.get(name)).map((piece) => (leaves(piece) ? piece.isr.length : Infinity)));
    const words = `drain ${args.brokers.join()}${args.to ? ` to=${args.to.join()}` : ''}`;
    return {
      ...planned,
      title: `Drain ${named('broker', args.brokers)}`,
      rank: fewestInSync,
      least: leastPossible(planned.tasks),
      vacates: { brokers: args.brokers, again: words },
      notes: standing(today, args.brokers),
      findings: [
        ...planned.findings,
        ...leftBehind,
        ...(planned.tasks.length === 0 ? checkNoneArriving(today, yielding, args.brokers) : []),
        ...unknownWarnings(today, args.brokers),
      ],
    };
  },
});

const receiversIn = (sites: readonly Site[], draining: readonly BrokerId[]): BrokerId[] =>
  sites.filter(({ id, state }) => state === 'open' && !draining.includes(id)).map(({ id }) => id);

function drainSites(
  sites: readonly Site[],
  draining: readonly BrokerId[],
  to: readonly BrokerId[] | undefined,
): Site[] {
  const unfit = without(to ?? [], receiversIn(sites, draining));
  if (unfit.length > 0)
    throw new Refusal(
      `to= names ${named('broker', unfit)}, which ${agree(unfit, 'is', 'are')} unknown, down, cordoned or being drained.`,
    );
  return sites.map((site) => ({
    ...site,
    draining: draining.includes(site.id),
    state: site.state === 'open' && to && !to.includes(site.id) ? 'closed' : site.state,
  }));
}

const homeless = (piece: Piece): Finding =>
  blocker(
    'too-few-brokers',
    partitionKey(piece),
    'too few of the brokers that may receive lack a replica of it. Add a broker, or lower the replica count.',
  );

/** These block one partition, so that the rest of its topic still leaves. */
function whyStuck(seen: Seen, piece: Piece, draining: readonly BrokerId[], open: readonly BrokerId[]): Finding[] {
  if (isOffline(seen, piece)) {
    const message =
      'no replica that is in sync is alive, so there is nothing to copy from. Bring one of its brokers back.';
    return [blocker('offline', partitionKey(piece), message)];
  }
  const dead = piece.replicas.filter((broker) => !isLive(seen, broker));
  const staying = without(dead, draining);
  if (staying.length > 0) {
    const message = `the move would wait for ${named('broker', staying)}, which ${agree(staying, 'is', 'are')} down too. Drain them all together.`;
    return [blocker('broker-down', partitionKey(piece), message)];
  }
  // A move that keeps a dead replica would never end.
  return dead.length > without(open, piece.replicas).length ? [homeless(piece)] : [];
}

/** Clients leave a live broker at once, and it no longer has to serve its own copies. */
function withLeadersOffFirst(seen: Seen, { topic, from, to }: Placed, draining: readonly BrokerId[]): Placed {
  const interim = from.map((replicas, partition) => {
    const { leader, isr } = present(seen.topics.get(topic)?.partitions[partition]);
    const target = present(to[partition]);
    const leads = [leader, replicas[0]].some(
      (broker) => broker !== undefined && draining.includes(broker) && isLive(seen, broker),
    );
    const heir = without(target, draining).find((broker) => isr.includes(broker));
    const moves = without(target, replicas).length > 0;
    return leads && moves && heir !== undefined ? [heir, ...without(replicas, [heir])] : replicas;
  });
  const unseat = (leader: BrokerId) => draining.includes(leader);
  return { topic, from: interim, to, before: movesAndElections(seen, { topic, from, to: interim, unseat }) };
}

function standing(seen: Seen & { focus: readonly string[] }, draining: readonly BrokerId[]): string[] {
  const { topics: held, unchecked } = vacancyOf(seen, draining);
  const live = draining.filter((broker) => isLive(seen, broker));
  const dead = without(draining, live).filter((broker) => topicsOn(seen, [broker]).length > 0);
  const excluded = difference(held, seen.focus);
  return [
    held.length + unchecked.length === 0 &&
      live.length > 0 &&
      `${named('broker', live)} ${agree(live, 'is', 'are')} empty`,
    unchecked.length > 0 &&
      `${named('broker', unchecked)} did not say what is on disk, which may include topics that Steward cannot see`,
    dead.length > 0 &&
      `${named('broker', dead)} ${agree(dead, 'is', 'are')} down. A broker that returns under the same id catches up by itself, and needs no drain`,
    excluded.length > 0 &&
      `${named('topic', excluded)} ${agree(excluded, 'is', 'are')} left out or hidden from Steward, and will stay there`,
  ].flatMap((note) => (note ? sentence(note) : []));
}

function unknownWarnings(seen: Seen, draining: readonly BrokerId[]): Finding[] {
  const unknown = without(draining, everyBroker(seen));
  const live = brokerIds(seen).filter((broker) => isLive(seen, broker));
  const message = `No live broker and no replica has the id ${list(unknown)}. The live brokers are ${list(live, 20)}.`;
  return unknown.length > 0 ? [warning('unknown-broker', undefined, message)] : [];
}
