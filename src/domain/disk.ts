import type { BrokerId } from './cluster.ts';
import { dirsOf, type Seen } from './seen.ts';

/** So that small changes still work on a disk that is already past the mark. */
const ALWAYS_ALLOWED = 0.01;

export type Room = { allowedBytes: number; freeBytes: number; usedShare: number };

/** Kafka picks a new replica's directory without regard to space, so the fullest volume decides. */
export function roomOn(seen: Seen, broker: BrokerId, maxDisk: number): Room | undefined {
  const volumes = (dirsOf(seen, broker) ?? []).flatMap(({ offline, volume }) => (offline ? [] : (volume ?? [])));
  return volumes
    .map(({ totalBytes, usableBytes }) => ({
      allowedBytes: Math.max(usableBytes - (1 - maxDisk) * totalBytes, ALWAYS_ALLOWED * usableBytes),
      freeBytes: usableBytes,
      usedShare: 1 - usableBytes / totalBytes,
    }))
    .sort((a, b) => a.allowedBytes - b.allowedBytes)[0];
}
