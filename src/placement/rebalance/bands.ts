import { minBy, sumBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { type Board, type Draft, type Host, largestFirst, mayShift, shift } from '../board.ts';
import { type Stream, sharesOf, streamsOf, type Tank } from './shares.ts';

/** What shaped a host's share. */
export type Terrain = Tank & {
  /** The load at which it would have no room left. */
  roof: number;
  /** A partition bigger than a share, which has the host to itself. */
  giant: Draft | undefined;
};

export type Span = { low: number; high: number };

type Giants = Map<Host, Draft>;

/** Gives every open host its band. Giants that share a host are parted on the way. */
export function setBands(board: Board, tolerance: number): Terrain[] {
  const giants: Giants = new Map();
  const fixedLoad = fixedOn(board, (draft) => draft.weight);
  const movable = sumBy(board.drafts, (draft) => draft.weight);
  const bytesPerWeight = sumBy(board.drafts, (draft) => draft.piece.bytes) / movable;

  function terrainOf(host: Host): Terrain {
    const [fixed, giant] = [present(fixedLoad.get(host)), giants.get(host)];
    const roof = bytesPerWeight > 0 ? host.load + Math.max(0, host.roomBytes) / bytesPerWeight : Infinity;
    // A host can hold only one replica of each partition.
    return { host, giant, roof, floor: fixed + (giant?.weight ?? 0), ceiling: Math.min(roof, fixed + movable) };
  }

  for (;;) {
    const terrain = board.open.map(terrainOf);
    const streams = streamsOf(board.drafts, (draft, host) => host.state !== 'open' || giants.get(host) === draft);
    for (const [host, share] of sharesOf(terrain, streams)) Object.assign(host.band, bandAround(share, tolerance));
    if (findGiants(board, giants)) continue;
    setFairCounts(board, giants, streams);
    return terrain;
  }
}

export function fixedOn({ open, fixed }: Board, measure: (draft: Draft) => number): Map<Host, number> {
  const totals = new Map<Host, number>();
  for (const draft of fixed) for (const host of draft.hosts) totals.set(host, (totals.get(host) ?? 0) + measure(draft));
  return new Map(open.map((host) => [host, totals.get(host) ?? 0]));
}

/** Loads are whole numbers, so those on either side of the share are always in the band. */
function bandAround(rough: number, tolerance: number) {
  const share = Math.round(rough * 1e4) / 1e4;
  return {
    share,
    low: Math.max(0, Math.min(Math.floor(share), Math.ceil(share - share * tolerance))),
    high: Math.max(Math.ceil(share), Math.floor(share + share * tolerance)),
  };
}

/** Says whether it found new ones, which lowers the other shares and so may reveal more. */
function findGiants({ open, drafts }: Board, giants: Giants): boolean {
  const known = giants.size;
  const leastShare = Math.min(...open.map((host) => host.band.share));
  for (const draft of drafts.filter(({ weight }) => weight > leastShare).sort(largestFirst)) {
    const outgrows = (host: Host) => !giants.has(host) && draft.weight > Math.ceil(host.band.share);
    for (const host of draft.hosts.filter((one) => one.state === 'open' && giants.get(one) !== draft)) {
      const homes = giants.has(host) ? open.filter((other) => mayShift(draft, host, other)) : [host];
      const home = minBy(homes.filter(outgrows), (one) => one.load);
      if (!home) continue;
      shift(draft, host, home);
      giants.set(home, draft);
      home.band.hasGiant = true;
    }
  }
  return giants.size > known;
}

function setFairCounts(board: Board, giants: Giants, streams: readonly Stream[]): void {
  const tanks = [...fixedOn(board, () => 1)].map(([host, fixed]) =>
    giants.has(host) ? { host, floor: fixed + 1, ceiling: fixed + 1 } : { host, floor: fixed, ceiling: Infinity },
  );
  const byCount = streams.map((stream) => ({ ...stream, weight: stream.partitions }));
  for (const [host, fairReplicas] of sharesOf(tanks, byCount)) host.band.fairReplicas = fairReplicas;
}

/** How far a load is outside a host's band. */
export const excessOf = ({ band }: { band: Span }, load: number): number =>
  Math.max(0, load - band.high, band.low - load);

export const isOutside = (host: Host): boolean => excessOf(host, host.load) > 0;

/** A host's band, widened by a margin, and to take in the load that it has. */
export const reachedBy = ({ band, load }: Host, margin = 0): Span => ({
  low: Math.min(band.low - margin, load),
  high: Math.max(band.high + margin, load),
});
