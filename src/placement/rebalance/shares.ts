/**
 * Fair shares: the most even loads that the racks would allow if partitions could be cut at will.
 *
 * Each broker is a tank, with a floor (what cannot leave it) and a ceiling (what it has room for). Partitions that
 * the racks constrain alike form one stream. Each stream in turn is poured to a common level, until all is still.
 */
import { clamp, groupBy, sumBy } from 'es-toolkit';
import { present } from '../../domain/errors.ts';
import { type Draft, entry, type Host, liveInRack, spreadOf } from '../board.ts';

export type Tank = { readonly host: Host; readonly floor: number; readonly ceiling: number };

/** Partitions with `free` replicas that may move, beside `held` ones that may not, over `spread` racks in all. */
export type Stream = { held: readonly Host[]; free: number; spread: number; weight: number; partitions: number };

type Basin = { readonly rack: string; readonly tanks: readonly Tank[]; volume: number };
type Inlet = { readonly basin: Basin; readonly least: number; readonly most: number; volume: number };

export function streamsOf(drafts: readonly Draft[], isHeld: (draft: Draft, host: Host) => boolean): Stream[] {
  const streams = new Map<string, Stream>();
  let last: Stream | undefined;
  for (const draft of drafts) {
    const held = draft.hosts.filter((host) => isHeld(draft, host));
    const free = draft.hosts.length - held.length;
    if (free === 0) continue;
    const spread = spreadOf(draft.hosts);
    // Neighbours are nearly always alike, which saves making a key.
    if (!last || held.length + last.held.length > 0 || free !== last.free || spread !== last.spread) {
      const key = held.reduce((text, host) => `${text} ${host.state} ${host.rack}`, `${free} ${spread}`);
      last = entry(streams, key, () => ({ held, free, spread, weight: 0, partitions: 0 }));
    }
    last.weight += draft.weight;
    last.partitions++;
  }
  // In an order of their own, so that no share depends on the order in which the pieces came.
  return [...streams.keys()].sort().map((key) => present(streams.get(key)));
}

export function sharesOf(tanks: readonly Tank[], streams: readonly Stream[]): Map<Host, number> {
  const basins = Object.entries(groupBy(tanks, (tank) => tank.host.rack)).map(([rack, inRack]) => ({
    rack,
    tanks: inRack,
    volume: 0,
  }));
  const top = sumBy(tanks, (tank) => tank.floor) + sumBy(streams, (stream) => stream.free * stream.weight);
  const pours = streams.map((stream) => ({ total: stream.free * stream.weight, inlets: inletsOf(stream, basins) }));

  for (let round = 0, stirred = Infinity; stirred > 1e-12 * top && round < 200; round++) {
    stirred = sumBy(pours, ({ total, inlets }) => pour(total, inlets, top));
  }
  return new Map(
    basins.flatMap((basin) => {
      const level = levelFor(basin.volume, (at) => volumeAt(basin, at), top);
      return basin.tanks.map(({ host, floor, ceiling }) => [host, clamp(level, floor, ceiling)]);
    }),
  );
}

/** How much of the stream each rack must and may take, if every partition is to keep its spread. */
function inletsOf({ held, free, spread, weight }: Stream, basins: readonly Basin[]): Inlet[] {
  const unheld = basins.filter(({ rack }) => liveInRack(held, rack) === 0);
  const racksToReach = spread - spreadOf(held);
  return basins.map((basin) => {
    const reaches = Number(unheld.includes(basin));
    const brokers = basin.tanks.filter(({ host }) => !held.includes(host)).length;
    const least = racksToReach >= unheld.length ? reaches : 0;
    const most = Math.min(brokers, reaches + free - racksToReach);
    return { basin, least: least * weight, most: most * weight, volume: 0 };
  });
}

/** Takes a stream out and pours it in again. Returns how much ended somewhere new. */
function pour(total: number, inlets: readonly Inlet[], top: number): number {
  const takenAt = ({ basin, least, most, volume }: Inlet, at: number) =>
    clamp(volumeAt(basin, at) - (basin.volume - volume), least, most);
  const level = levelFor(total, (at) => sumBy(inlets, (inlet) => takenAt(inlet, at)), top);
  return sumBy(inlets, (inlet) => {
    const change = takenAt(inlet, level) - inlet.volume;
    inlet.volume += change;
    inlet.basin.volume += change;
    return Math.abs(change);
  });
}

function volumeAt({ tanks }: Basin, level: number): number {
  return sumBy(tanks, ({ floor, ceiling }) => clamp(level, floor, ceiling) - floor);
}

function levelFor(volume: number, held: (level: number) => number, top: number): number {
  let [low, high] = [0, top];
  for (let step = 0; step < 56; step++) {
    const middle = (low + high) / 2;
    if (held(middle) < volume) low = middle;
    else high = middle;
  }
  return high;
}
