import type { BrokerId, LogDir } from './cluster.ts';
import { brokerResource, dirsOf, type Seen, settingsOf } from './seen.ts';

/** So that small changes still work on a disk that is already past the mark. */
const ALWAYS_ALLOWED = 0.01;

export type Room = { allowedBytes: number; freeBytes: number; usedShare: number };

/** Kafka picks a new replica's directory without regard to space, so the fullest volume decides. */
export function roomOn(seen: Seen, broker: BrokerId, maxDisk: number): Room | undefined {
  let least: Room | undefined;
  for (const { offline, volume } of uncordonedDirs(seen, broker)) {
    if (offline || !volume) continue;
    const { totalBytes, usableBytes } = volume;
    const allowedBytes = Math.max(usableBytes - (1 - maxDisk) * totalBytes, ALWAYS_ALLOWED * usableBytes);
    if (least && least.allowedBytes <= allowedBytes) continue;
    least = { allowedBytes, freeBytes: usableBytes, usedShare: 1 - usableBytes / totalBytes };
  }
  return least;
}

export const CORDON_KEY = 'cordoned.log.dirs';

function uncordonedDirs(seen: Seen, broker: BrokerId): readonly LogDir[] {
  const cordoned = settingsOf(seen, brokerResource(broker))?.[CORDON_KEY]?.value.split(/\s*,\s*/) ?? [];
  return (dirsOf(seen, broker) ?? []).filter(({ path }) => !cordoned.includes('*') && !cordoned.includes(path));
}

/** Kafka 4.3 still takes a manual assignment to such a broker, so the setting is read and obeyed here. */
export const isCordoned = (seen: Seen, broker: BrokerId): boolean =>
  Boolean(dirsOf(seen, broker)?.length) && uncordonedDirs(seen, broker).length === 0;
