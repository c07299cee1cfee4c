import { range } from 'es-toolkit';
import { type Dice, diceOf } from '../src/placement/dice.ts';
import type { Piece, Site } from '../src/placement/model.ts';

export type Cluster = { sites: Site[]; pieces: Piece[] };

export type Shape = {
  /** Brokers that hold data, and new ones that hold none. */
  brokers: number;
  added: number;
  partitions: number;
  /** With 0 the brokers have no racks. */
  racks: number;
  unevenRacks: boolean;
  replicaCounts: readonly number[];
  sizes: 'lognormal' | 'pareto' | 'half-empty' | 'equal' | 'unknown';
  /** Round the racks as Kafka does; at random but across racks; favouring some brokers; or blind to racks. */
  layout: 'striped' | 'scattered' | 'lopsided' | 'rack-blind';
};

/** The same seed gives the same shape: 6 to `maxBrokers` brokers, the small ones as often as the large. */
export function shapeOf(seed: number, maxBrokers = 300): Shape {
  const { roll, pick } = diceOf(seed);
  const all = Math.round(6 * (maxBrokers / 6) ** roll());
  const added = Math.min(all - 5, Math.ceil(all * pick([0, 0.05, 0.1, 0.25, 0.5])));
  return {
    brokers: all - added,
    added,
    partitions: all * pick([10, 30, 100, 200]),
    racks: pick([0, 2, 3, 3, 3, 4, 5]),
    unevenRacks: roll() < 0.5,
    replicaCounts: pick([[2], [3], [2, 3], [1, 2, 3, 3, 4]]),
    sizes: pick(['lognormal', 'lognormal', 'pareto', 'pareto', 'half-empty', 'equal', 'unknown'] as const),
    layout: pick(['striped', 'scattered', 'lopsided', 'rack-blind'] as const),
  };
}

export function clusterOf(seed: number, shape = shapeOf(seed)): Cluster {
  const dice = diceOf(-seed - 2);
  const sites = range(shape.brokers + shape.added).map((at): Site => {
    const rack =
      shape.unevenRacks && at >= shape.racks ? Math.floor(shape.racks * dice.roll() ** 1.5) : at % shape.racks;
    return { id: at + 1, state: 'open', ...(shape.racks > 0 && { rack: `rack-${rack}` }) };
  });
  const old = sites.slice(0, shape.brokers);
  const pieces: Piece[] = [];
  for (let number = 0; pieces.length < shape.partitions; number++) {
    const partitions = Math.min(dice.pick([1, 3, 6, 6, 12, 12, 24, 50, 100]), shape.partitions - pieces.length);
    const count = dice.pick(shape.replicaCounts);
    const sizeOf = sizer(shape.sizes, dice);
    const start = Math.floor(dice.roll() * old.length);
    for (const partition of range(partitions)) {
      const replicas = replicasFor(old, count, shape.layout, start + partition, dice);
      pieces.push({ topic: `topic-${number}`, partition, replicas, isr: replicas, bytes: sizeOf() });
    }
  }
  return { sites, pieces };
}

/** A hundred brokers in three racks, and ten new ones. */
export function grownCluster(seed: number, partitions: number): Cluster {
  const shape = { brokers: 100, added: 10, partitions, racks: 3, unevenRacks: false, replicaCounts: [3] };
  return clusterOf(seed, { ...shape, sizes: 'lognormal', layout: 'scattered' });
}

export function fileOf({ sites, pieces }: Cluster): string {
  const brokers = sites.map(({ id, rack }) => ({ id, rack }));
  return JSON.stringify({ version: 1, brokers, partitions: pieces.map(({ isr, ...entry }) => entry) });
}

/** Topics differ by orders of magnitude, and a topic's partitions by up to a half. */
function sizer(sizes: Shape['sizes'], { roll }: Dice): () => number {
  if (sizes === 'equal' || sizes === 'unknown') return () => (sizes === 'equal' ? 1e8 : 0);
  const normal = Math.sqrt(-2 * Math.log(roll())) * Math.cos(2 * Math.PI * roll());
  const scale = sizes === 'pareto' ? roll() ** (-1 / 1.2) : Math.exp(1.5 * normal);
  const typical = sizes === 'half-empty' && roll() < 0.5 ? 0 : 1e8 * scale;
  return () => Math.round(typical * (0.8 + 0.4 * roll()));
}

function replicasFor(sites: readonly Site[], count: number, layout: Shape['layout'], turn: number, dice: Dice) {
  const chosen: Site[] = [];
  const racks = layout === 'rack-blind' ? 0 : new Set(sites.map((site) => site.rack)).size;
  for (let step = turn; chosen.length < count; step++) {
    const at =
      layout === 'striped' ? step : Math.floor(sites.length * dice.roll() ** (layout === 'lopsided' ? 1.5 : 1));
    const site = sites[at % sites.length];
    const clashes = (other: Site) => other === site || (chosen.length < racks && other.rack === site?.rack);
    if (site && !chosen.some(clashes)) chosen.push(site);
  }
  return chosen.map((site) => site.id);
}
