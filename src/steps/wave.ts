import type { BrokerId } from '../domain/cluster.ts';
import type { Flight } from '../domain/flight.ts';
import { raise } from '../domain/maps.ts';

const WAVE_SECONDS = 60;
const ASSUMED_RATE_UNTHROTTLED = 200_000_000;
/** Well under the controller's 10,000 records an operation. */
const MOST_PARTITIONS = 2000;
/** Half of the 32,767 bytes that a setting can hold, leaving room for a list that someone else has set. */
const MOST_LIST_LENGTH = 16_000;

/** Bytes that moves have yet to bring to, and take from, each broker. */
export class Load {
  readonly incoming = new Map<BrokerId, number>();
  readonly outgoing = new Map<BrokerId, number>();
  partitions = 0;

  static of(flights: readonly Flight[]): Load {
    const load = new Load();
    for (const flight of flights) load.add(flight);
    return load;
  }

  add(flight: Flight, sign: 1 | -1 = 1): void {
    const targets = flight.added;
    for (const target of targets) raise(this.incoming, target, (sign * flight.gapBytes) / targets.length);
    for (const source of flight.sources.slice(0, 1)) raise(this.outgoing, source, sign * flight.gapBytes);
    this.partitions += sign;
  }

  get heaviestBytes(): number {
    return Math.max(0, ...this.incoming.values(), ...this.outgoing.values());
  }
}

/** As many candidates as keep every broker within about a minute's copying. An idle broker takes one of any size. */
export function nextWave(candidates: readonly Flight[], others: Load, throttle: number | null): Flight[] {
  const budget = (throttle ?? ASSUMED_RATE_UNTHROTTLED) * WAVE_SECONDS;
  const own = new Load();
  const fits = (side: 'incoming' | 'outgoing', broker: BrokerId, more: number) => {
    const carried = (others[side].get(broker) ?? 0) + (own[side].get(broker) ?? 0);
    return carried < 1 || carried + more <= budget;
  };

  const wave: Flight[] = [];
  let listLength = 0;
  for (const flight of candidates) {
    if (others.partitions + own.partitions >= MOST_PARTITIONS || listLength > MOST_LIST_LENGTH) break;
    if (!flight.added.every((target) => fits('incoming', target, flight.bytes))) continue;
    if (!flight.sources.slice(0, 1).every((source) => fits('outgoing', source, flight.gapBytes))) continue;
    wave.push(flight);
    own.add(flight);
    for (const broker of [...flight.from, ...flight.added]) listLength += `${flight.partition}:${broker},`.length;
  }
  return wave;
}
