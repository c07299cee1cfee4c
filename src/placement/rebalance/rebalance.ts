/**
 * Evens out the brokers, copying as little as it can.
 *
 * Always: replicas are distinct, only open sites give and receive, no site receives more than it has room for, no
 * partition loses a rack, and `fixed` stays put. (A closed site does give up a replica to repair racks, if it must.)
 *
 * Then, in this order:
 *  1. each partition spans as many racks as it can;
 *  2. every open broker ends in its band: its fair share, give or take the tolerance;
 *  3. no more is copied than 1.05 times the lower bound, plus a median partition per broker that began outside;
 *  4. no topic piles up on one broker, and a new broker gets a fair number of replicas;
 *  5. preferred leaders are as even as reordering allows.
 *
 * Where some partition exceeds the tolerance times a share, and there is a grace, 3 and 4 come before 2.
 *
 * Brokers end near the edges of their bands, where a little growth would push them out again. So nothing is copied
 * unless that repairs a rack, or brings some broker nearer to its band by more than a grace.
 */
import type { BrokerId, Replicas } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import {
  assign,
  type Board,
  boardOf,
  copiedOn,
  type Host,
  idOf,
  idsOf,
  isCopied,
  sortFew,
  type Unit,
} from '../board.ts';
import { withEvenLeaders } from '../leaders.ts';
import type { Piece, Site } from '../model.ts';
import { excessOf, isOutside, reachedBy, setBands, type Terrain } from './bands.ts';
import { astray } from './blemishes.ts';
import { type Bound, lowerBoundOn } from './bound.ts';
import { goalOf } from './goal.ts';
import { insist } from './insist.ts';
import { level } from './level.ts';
import { type Obstacle, obstaclesIn } from './obstacles.ts';
import { repairRacks } from './racks.ts';
import { retreat, type Tests } from './retreat.ts';

export type Rebalance = {
  /** One for each of `movable`, in order. */
  targets: Replicas[];
  /** What the bands and the bound are measured in. Partitions that are all one size balance by count. */
  unit: Unit;
  /** One for each open site, by id. */
  bands: { id: BrokerId; share: number; low: number; high: number; fairReplicas: number }[];
  /** No plan that spreads racks as widely, and brings every broker as near to its band, can copy less. */
  lowerBound: number;
  /** The same for a plan that brings every broker into its band, which is more only if this one does not. */
  boundToBands: number;
  obstacles: Obstacle[];
};

type Round = {
  terrain: Terrain[];
  boundFor: Bound;
  isWorthIt: Tests['isWorthIt'];
  /** If the round did not gain, it moved nothing. */
  gained: boolean;
  /** Whether it kept every promise. */
  kept: boolean;
};

type Job = { fixed: readonly Piece[]; unit: Unit; tolerance: number; grace: number };

const ROUNDS = 9;

/** `tolerance` and `sizeGrace` are fractions of a share. Counts get no grace, since they do not creep. */
export function rebalance(
  sites: readonly Site[],
  fixed: readonly Piece[],
  movable: readonly Piece[],
  tolerance: number,
  sizeGrace = tolerance / 3,
): Rebalance {
  const unit = unitFor(fixed, movable);
  const grace = unit === 'bytes' ? sizeGrace : 0;
  const board = boardOf(sites, fixed, movable, unit);
  const { boundFor, terrain, held } = run(board, { fixed, unit, tolerance, grace });
  return {
    targets: withEvenLeaders(board, () => true),
    unit,
    bands: board.open.map(({ id, band: { hasGiant, ...band } }) => ({ id, ...band })),
    lowerBound: boundFor(reachedBy),
    boundToBands: boundFor((host) => host.band),
    obstacles: obstaclesIn(terrain, tolerance, grace, held),
  };
}

function unitFor(fixed: readonly Piece[], movable: readonly Piece[]): Unit {
  const size = movable[0]?.bytes ?? 0;
  const alike = (pieces: readonly Piece[]) => pieces.every((piece) => piece.bytes === size);
  return alike(movable) && (size === 0 || alike(fixed)) ? 'replicas' : 'bytes';
}

/** A `trial` only shows whether a run would copy anything. */
function run(
  board: Board,
  job: Job,
  trial = false,
): Pick<Round, 'terrain' | 'boundFor'> & { held?: Set<Host> | undefined } {
  const first = improve(board, job);
  if (!first.gained || (first.kept && isAtRest(board))) return first;

  const { boundFor, isWorthIt } = first;
  let terrain = settle(board, job, first.terrain);
  const goal = () => goalOf(board, job.tolerance, boundFor);
  function insistOn(budget: number) {
    const layout = () => board.drafts.map(({ hosts }) => idsOf(hosts)).join();
    const atFirst = layout();
    insist(board, { ...goal(), budget }, reachedBy);
    if (layout() !== atFirst) terrain = settle(board, job, terrain);
  }

  insistOn(goal().budget);
  const isFinal = () => trial || !wouldCopyAgain(board, job);
  const held = retreat(board, goal(), job.grace, { isWorthIt, isFinal });
  if (held || trial) return { boundFor, terrain, held };
  // The bound cannot always be reached, and then a little more is no reason to keep a blemish.
  if (copiedOn(board) > goal().budget) insistOn(1.01 * copiedOn(board));
  return { boundFor, terrain };
}

function wouldCopyAgain(board: Board, job: Job): boolean {
  if (!board.drafts.some(isCopied)) return false;
  const next = boardAfter(board, job);
  run(next, job, true);
  return next.drafts.some(isCopied);
}

/** Whatever a second run would move is moved now, by making that run. Returns the terrain as it then is. */
function settle(board: Board, job: Job, terrain: Terrain[], rounds = ROUNDS): Terrain[] {
  if (rounds === 0 || isAtRest(board)) return terrain;
  const next = boardAfter(board, job);
  const round = improve(next, job);
  const twinOf = ({ index }: Host) => present(board.hosts[index]);
  for (const [at, draft] of board.drafts.entries()) assign(draft, present(next.drafts[at]).hosts.map(twinOf));
  for (const host of next.open) Object.assign(twinOf(host).band, host.band);
  const reshaped = round.terrain.map((place) => ({ ...place, host: twinOf(place.host) }));
  return round.gained ? settle(board, job, reshaped, rounds - 1) : reshaped;
}

function boardAfter({ hosts, drafts }: Board, { fixed, unit }: Job): Board {
  const moved = drafts.map((draft) => ({ ...draft.piece, replicas: idsOf(draft.hosts) }));
  return boardOf(hosts, fixed, moved, unit);
}

function improve(board: Board, { tolerance, grace }: Job): Round {
  const { open, drafts } = board;
  // A run reorders replicas for their leaders, which must not change what the next run copies.
  drafts.forEach(({ hosts }) => sortFew(hosts, idOf));

  const repaired = repairRacks(board);
  const terrain = setBands(board, tolerance);
  // Where huge partitions hold all the data, a new broker is in its band from the start, and empty ones are free to move.
  const isIdle = (host: Host) => host.band.share === 0 && astray(host, host.before.replicas) > 0;
  const isWorthIt = (gain: number, excessLeft = (host: Host) => excessOf(host, host.load)) =>
    repaired ||
    open.some(isIdle) ||
    open.some((host) => excessOf(host, host.before.load) - excessLeft(host) > gain * host.band.share);
  const boundFor = lowerBoundOn(board);

  const kept = isWorthIt(grace, () => 0) && level(board, goalOf(board, tolerance, boundFor));
  const gained = isWorthIt(grace);
  if (!gained) for (const draft of drafts) assign(draft, draft.before);
  return { terrain, boundFor, isWorthIt, gained, kept };
}

/** Without giants, shares do not depend on where replicas are, so hosts in their bands would be there next time too. */
function isAtRest({ open, drafts }: Board): boolean {
  const leastShare = Math.min(...open.map((host) => host.band.share));
  return !open.some(isOutside) && drafts.every(({ weight }) => weight <= leastShare);
}
