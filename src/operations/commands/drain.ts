import { type BrokerId, type Layout, partitionKey, type Replicas } from '../../domain/cluster.ts';
import { present, Refusal } from '../../domain/errors.ts';
import { blocker, type Finding, warning } from '../../domain/findings.ts';
import type { Flight } from '../../domain/flight.ts';
import { flightsOf } from '../../domain/job.ts';
import { byName } from '../../domain/names.ts';
import { ALL } from '../../domain/pacing.ts';
import { isLive, resourceKey, type Seen, topicResource, topicsOn, without } from '../../domain/seen.ts';
import { type Vacancy, vacancyOf } from '../../domain/vacancy.ts';
import { agree, list, named, sentence } from '../../domain/wording.ts';
import { drain as place } from '../../placement/drain.ts';
import type { Piece, Site } from '../../placement/model.ts';
import { isOffline } from '../../steps/move-checks.ts';
import type { Task } from '../../steps/plan.ts';
import { canRevert } from '../../steps/revert.ts';
import { change } from '../command.ts';
import { brokers, optional, positional, urgent } from '../grammar/fields.ts';
import { checkNotMoving } from '../planning/checks.ts';
import { leastPossible } from '../planning/draft.ts';
import { movesAndElections, type Placed, planMoves } from '../planning/moves.ts';
import { checkRacks, placeWith, surveyOf } from '../planning/survey.ts';
import { observe } from '../reading/observe.ts';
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
    const [seen, rights] = await Promise.all([observe(kafka, { focus }), kafka.clusterRights()]);
    const jobs = args.urgent && seen.moves.size > 0 ? await (await history()).unfinished() : [];
    const yielding = jobs.filter(({ clusterId }) => clusterId === seen.clusterId).flatMap(flightsOf);
    return { seen: { ...seen, ...asIfReverted(seen, yielding) }, rights, vacancy: vacancyOf(seen, args.brokers) };
  },

  plan(facts, args, terms) {
    const { seen } = facts;
    const surveyed = surveyOf(seen, terms.pacing.maxDisk);
    const survey = { ...surveyed, sites: drainSites(surveyed.sites, args.brokers, args.to) };
    const isOnThem = (replicas: Replicas) => replicas.some((broker) => args.brokers.includes(broker));
    const stuck = (piece: Piece) => (isOnThem(piece.replicas) ? whyStuck(seen, piece, args.brokers) : []);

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
      present(survey.pieces.get(topic)).flatMap((piece) => {
        if (!isOnThem(present(to[piece.partition]))) return [];
        const homeless = blocker(
          'too-few-brokers',
          partitionKey(piece),
          'every broker that may receive has a replica of it already. Add a broker, or lower the replica count.',
        );
        return stuck(piece)[0] ?? homeless;
      }),
    );

    const fewestInSync = ({ name }: Task) =>
      Math.min(
        ...present(survey.pieces.get(name)).map(({ replicas, isr }) => (isOnThem(replicas) ? isr.length : Infinity)),
      );
    const words = `drain ${args.brokers.join()}${args.to ? ` to=${args.to.join()}` : ''}`;
    return {
      ...planned,
      title: `Drain ${named('broker', args.brokers)}`,
      rank: fewestInSync,
      least: leastPossible(planned.tasks),
      vacates: { brokers: args.brokers, again: words },
      notes: standing(seen, args.brokers, facts.vacancy),
      findings: [...planned.findings, ...leftBehind, ...unknownWarnings(survey.sites, args.brokers)],
    };
  },
});

/** An urgent drain has other jobs' moves reverted, so it plans from where they began. */
function asIfReverted(seen: Seen, flights: readonly Flight[]): Pick<Seen, 'topics' | 'moves'> {
  const [topics, moves] = [new Map(seen.topics), new Map(seen.moves)];
  const isMoving = ({ topic, partition }: Flight) => seen.moves.get(topic)?.has(partition);
  for (const flight of flights.filter((known) => isMoving(known) && canRevert(known, seen))) {
    const { topic: name, partition, from } = flight;
    const topic = present(topics.get(name));
    const state = present(topic.partitions[partition]);
    const reverted = { ...state, replicas: from, isr: state.isr.filter((broker) => from.includes(broker)) };
    topics.set(name, { ...topic, partitions: topic.partitions.with(partition, reverted) });
    const others = [...present(moves.get(name))].filter(([number]) => number !== partition);
    if (others.length > 0) moves.set(name, new Map(others));
    else moves.delete(name);
  }
  return { topics, moves };
}

function drainSites(
  sites: readonly Site[],
  draining: readonly BrokerId[],
  to: readonly BrokerId[] | undefined,
): Site[] {
  const fit = sites.filter(({ id, state }) => state === 'open' && !draining.includes(id)).map(({ id }) => id);
  const unfit = without(to ?? [], fit);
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

/** These block one partition, so that the rest of its topic still leaves. */
function whyStuck(seen: Seen, piece: Piece, draining: readonly BrokerId[]): Finding[] {
  if (isOffline(seen, piece)) {
    const message =
      'no replica that is in sync is alive, so there is nothing to copy from. Bring one of its brokers back.';
    return [blocker('offline', partitionKey(piece), message)];
  }
  const dead = without(piece.replicas, draining).filter((broker) => !isLive(seen, broker));
  const message = `the move would wait for ${named('broker', dead)}, which ${agree(dead, 'is', 'are')} down too. Drain them all together.`;
  return dead.length > 0 ? [blocker('broker-down', partitionKey(piece), message)] : [];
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

function standing(seen: Seen, draining: readonly BrokerId[], { topics: held, unchecked }: Vacancy): string[] {
  const live = draining.filter((broker) => isLive(seen, broker));
  const dead = without(draining, live).filter((broker) => topicsOn(seen, [broker]).length > 0);
  const excluded = held.filter((topic) => !seen.settings.has(resourceKey(topicResource(topic))));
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

function unknownWarnings(sites: readonly Site[], draining: readonly BrokerId[]): Finding[] {
  const unknown = draining.filter((broker) => !sites.some(({ id }) => id === broker));
  const live = sites.filter(({ state }) => state !== 'dead').map(({ id }) => id);
  const message = `No live broker and no replica has the id ${list(unknown)}. The live brokers are ${list(live, 20)}.`;
  return unknown.length > 0 ? [warning('unknown-broker', undefined, message)] : [];
}
