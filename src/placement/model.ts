import type { BrokerId, Replicas } from '../domain/cluster.ts';

/** A broker as the planner sees it. Either every live site has a rack or none has. */
export type Site = {
  id: BrokerId;
  rack?: string;
  /** Only an open site receives. A closed one is alive and keeps what it has. */
  state: 'open' | 'closed' | 'dead';
  /** It is being emptied, alive or dead. It receives nothing, whatever its state, and is given no leadership. */
  draining?: boolean;
  /** What it may still receive; absent means no limit. Bytes that leave give no room back, since they leave last. */
  roomBytes?: number;
};

/** A partition. `bytes` is the size of one replica, or 0 when that is unknown. */
export type Piece = { topic: string; partition: number; replicas: Replicas; isr: Replicas; bytes: number };
