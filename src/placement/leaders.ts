/**
 * The most even preferred leaders that reordering allows, by the fewest changes: a minimum-cost flow.
 *
 * Handing a partition from its leader to another replica is an edge between two brokers. It costs 1 if that changes
 * the leader, -1 if it changes it back, and otherwise nothing. Leadership only ever flows along cheapest paths, so
 * no other way to the same counts makes fewer changes.
 */
import { meanBy } from 'es-toolkit';
import type { Replicas } from '../domain/cluster.ts';
import { present } from '../domain/errors.ts';
import {
  type Board,
  boardOf,
  byName,
  type Draft,
  entry,
  type Host,
  idsOf,
  inPlace,
  isCopy,
  isInSync,
} from './board.ts';
import type { Piece, Site } from './model.ts';

/** `cost` and `via` give the cheapest route from the source that is being relieved. */
type Node = {
  readonly host: Host;
  readonly edges: Map<number, Edge>;
  leads: number;
  cost: number;
  via: Edge | undefined;
};
type Edge = { readonly from: Node; readonly to: Node; readonly cost: number; readonly races: Set<Race> };
type Race = {
  readonly draft: Draft;
  readonly order: readonly Host[];
  readonly candidates: readonly Node[];
  leader: Node;
};

/** One reordering for each of `movable`. A leader that is dead, lagging or draining is replaced where it can be. */
export function evenLeaders(sites: readonly Site[], fixed: readonly Piece[], movable: readonly Piece[]): Replicas[] {
  return withEvenLeaders(boardOf(sites, fixed, movable), () => true);
}

/** The board's targets. Of the drafts that `mayChange`, any replica may lead that will be in sync after the move. */
export function withEvenLeaders(board: Board, mayChange: (draft: Draft) => boolean): Replicas[] {
  const nodes = board.hosts.map((host): Node => ({ host, edges: new Map(), leads: 0, cost: 0, via: undefined }));
  const byHost = new Map(nodes.map((node) => [node.host, node]));
  const nodeOf = (host: Host) => present(byHost.get(host));
  for (const [leader] of board.fixed.map((draft) => draft.before)) if (leader) nodeOf(leader).leads++;

  const races = board.drafts.map((draft) => raceFor(draft, mayChange(draft), nodeOf));
  for (const race of races.toSorted((a, b) => byName(a.draft, b.draft))) enter(race, 1);

  for (let flowed = true; flowed; ) {
    flowed = false;
    for (const source of nodes.toSorted((a, b) => b.leads - a.leads)) while (relieve(source, nodes)) flowed = true;
  }
  return races.map(({ order, leader }) => idsOf([leader.host, ...order.filter((host) => host !== leader.host)]));
}

/** It starts with the incumbent wherever that may stay, so that no cheaper flow gives the same counts. */
function raceFor(draft: Draft, mayChange: boolean, nodeOf: (host: Host) => Node): Race {
  const order = inPlace(draft);
  const fit = order.filter((host) => mayChange && !host.draining && (isCopy(draft, host) || isInSync(draft, host)));
  const candidates = fit.map(nodeOf);
  return { draft, order, candidates, leader: candidates[0] ?? nodeOf(present(order[0], 'a replica')) };
}

/** Adds a race to its leader's count and edges, or takes it out. */
function enter(race: Race, change: 1 | -1): void {
  const [from, incumbent] = [race.leader, race.draft.before[0]];
  from.leads += change;
  for (const to of race.candidates) {
    if (to === from) continue;
    const cost = Number(from.host === incumbent) - Number(to.host === incumbent);
    const { races } = entry(from.edges, 3 * to.host.id + cost, () => ({ from, to, cost, races: new Set<Race>() }));
    if (change > 0) races.add(race);
    else races.delete(race);
  }
}

/** Levels the source with the brokers below it, nearest first. Says whether anything moved. */
function relieve(source: Node, nodes: readonly Node[]): boolean {
  const atFirst = source.leads;
  if (nodes.every((node) => node.leads >= atFirst)) return false;
  findRoutes(source, nodes);
  const below = nodes.filter((node) => node.cost < Infinity && node.leads < atFirst);
  const level = meanBy([source, ...below], (node) => node.leads);

  for (const sink of below.sort((a, b) => a.cost - b.cost || a.leads - b.leads)) {
    const path: Edge[] = [];
    for (let edge = sink.via; edge; edge = edge.from.via) path.unshift(edge);
    // Between counts one apart a handover is no more even, but it may undo a change.
    const helps = () =>
      source.leads - sink.leads >= (sink.cost < 0 ? 1 : 2) && source.leads > level && sink.leads < level;
    while (helps() && path.every((edge) => edge.races.size > 0)) path.forEach(handOver);
  }
  return source.leads < atFirst;
}

function handOver({ races, to }: Edge): void {
  const race = present(races.values().next().value);
  enter(race, -1);
  race.leader = to;
  enter(race, 1);
}

/** Bellman-Ford, since costs can be negative. A Set that is added to while it is read serves as the queue. */
function findRoutes(source: Node, nodes: readonly Node[]): void {
  for (const node of nodes) [node.cost, node.via] = [node === source ? 0 : Infinity, undefined];
  const queue = new Set([source]);
  for (const node of queue) {
    queue.delete(node);
    for (const edge of node.edges.values()) {
      const cost = node.cost + edge.cost;
      if (cost >= edge.to.cost || edge.races.size === 0) continue;
      edge.to.cost = cost;
      edge.to.via = edge;
      queue.add(edge.to);
    }
  }
}
