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
import { type Board, boardOf, type Draft, type Host, inPlace, isCopied, isCopy, isInSync } from './board.ts';
import type { Piece, Site } from './model.ts';

/** `cost` and `via` give the cheapest route from the source that is being relieved. */
type Node = {
  readonly host: Host;
  readonly edges: Map<number, Edge>;
  leads: number;
  cost: number;
  via: Edge | undefined;
};
/** `races` is a queue that starts at `head`. Those that `from` no longer leads are skipped when they come up. */
type Edge = { readonly from: Node; readonly to: Node; readonly cost: number; readonly races: Race[]; head: number };
type Race = { readonly draft: Draft; readonly order: readonly Host[]; readonly mayChange: boolean; leader: Host };

/** One reordering for each of `movable`. A leader that is dead, lagging or draining is replaced where it can be. */
export function evenLeaders(sites: readonly Site[], fixed: readonly Piece[], movable: readonly Piece[]): Replicas[] {
  return withEvenLeaders(boardOf(sites, fixed, movable), () => true);
}

/** The board's targets. Of the drafts that `mayChange`, any replica may lead that will be in sync after the move. */
export function withEvenLeaders(board: Board, mayChange: (draft: Draft) => boolean): Replicas[] {
  const nodes = board.hosts.map((host): Node => ({ host, edges: new Map(), leads: 0, cost: 0, via: undefined }));
  for (const [leader] of board.fixed.map((draft) => draft.before)) if (leader) nodeOf(leader, nodes).leads++;

  const races = board.drafts.map((draft) => raceFor(draft, mayChange(draft)));
  board.named.forEach(({ index }) => enter(present(races[index]), nodes));

  for (let flowed = true; flowed; ) {
    flowed = false;
    for (const source of nodes.toSorted((a, b) => b.leads - a.leads)) while (relieve(source, nodes)) flowed = true;
  }
  return races.map(targetOf);
}

const nodeOf = (host: Host, nodes: readonly Node[]): Node => present(nodes[host.index]);

const isFitToLead = (draft: Draft, host: Host): boolean =>
  !host.draining && (isCopy(draft, host) || isInSync(draft, host));

const firstFit = (draft: Draft, order: readonly Host[]) => order.find((host) => isFitToLead(draft, host));

function targetOf({ draft, order, leader }: Race): Replicas {
  if (!isCopied(draft) && leader === draft.before[0]) return draft.piece.replicas;
  const at = order.indexOf(leader);
  return order.map((host, place) => (place > at ? host : (order[place - 1] ?? leader)).id);
}

/** It starts with the incumbent wherever that may stay, so that no cheaper flow gives the same counts. */
function raceFor(draft: Draft, mayChange: boolean): Race {
  const order = inPlace(draft);
  const first = present(order[0], 'a replica');
  const stays = !mayChange || isFitToLead(draft, first);
  return { draft, order, mayChange, leader: stays ? first : (firstFit(draft, order) ?? first) };
}

/** Adds a race to its leader's count and edges. */
function enter(race: Race, nodes: readonly Node[]): void {
  const { draft, order, mayChange, leader } = race;
  const from = nodeOf(leader, nodes);
  const incumbent = draft.before[0];
  from.leads++;
  if (!mayChange) return;
  for (const host of order) {
    if (host === leader || !isFitToLead(draft, host)) continue;
    const cost = Number(leader === incumbent) - Number(host === incumbent);
    const key = 3 * host.index + cost;
    const edge = from.edges.get(key);
    if (edge) edge.races.push(race);
    else from.edges.set(key, { from, to: nodeOf(host, nodes), cost, races: [race], head: 0 });
  }
}

function nextRace(edge: Edge): Race | undefined {
  while (edge.head < edge.races.length && edge.races[edge.head]?.leader !== edge.from.host) edge.head++;
  return edge.races[edge.head];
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
    while (helps() && path.every(nextRace)) for (const edge of path) handOver(edge, nodes);
  }
  return source.leads < atFirst;
}

function handOver(edge: Edge, nodes: readonly Node[]): void {
  const race = present(nextRace(edge));
  edge.from.leads--;
  race.leader = edge.to.host;
  enter(race, nodes);
}

/** Bellman-Ford, since costs can be negative. A Set that is added to while it is read serves as the queue. */
function findRoutes(source: Node, nodes: readonly Node[]): void {
  for (const node of nodes) [node.cost, node.via] = [node === source ? 0 : Infinity, undefined];
  const queue = new Set([source]);
  for (const node of queue) {
    queue.delete(node);
    for (const edge of node.edges.values()) {
      const cost = node.cost + edge.cost;
      if (cost >= edge.to.cost || !nextRace(edge)) continue;
      edge.to.cost = cost;
      edge.to.via = edge;
      queue.add(edge.to);
    }
  }
}
