// Kafka does not say who moved an offset, or why. This tells reading from resetting by what one round and the next show.
import type { Offset } from '../../domain/cluster.ts';
import type { Deed } from '../../domain/deed.ts';
import type { Bounds } from '../../domain/log.ts';
import type { Jump, Position } from '../../domain/watch.ts';
import { CONFIRM_MS, EVENT_MS, MARKER } from './rule.ts';

/** After a longer gap between rounds, a consumer may well have come, read and gone. */
const LONGEST_GAP_MS = 15 * 60_000;
/** A live consumer that keeps up can have records deleted between reading and committing them. */
const FAR_BEHIND_MS = 60_000;
const LONGEST_ROUND_MS = 60_000;
const CUTTING_KEYS = ['retention.ms', 'retention.bytes', 'cleanup.policy'];

type Setting = {
  now: number;
  lastAt: number;
  group: string;
  live: boolean;
  wasLive: boolean;
  readsUnseen: boolean;
  bounds: Bounds | undefined;
  /** Its offset in a deleted topic of this name, if this is its first in the new one. */
  former: string | undefined;
  /** The recent ones on this topic. */
  deeds: readonly Deed[];
};

export const isStranded = (offset: string, { start }: Bounds): boolean => BigInt(offset) + MARKER < start;

export function followPosition(last: Position | undefined, { partition, offset }: Offset, setting: Setting): Position {
  const { live, wasLive, bounds, now } = setting;
  const ours = offset !== last?.offset && wasSetByJob(partition, last, setting);
  const movedUnseen = last !== undefined && !ours && !live && !wasLive && BigInt(offset) > BigInt(last.offset);
  const unseenMoves = live ? 0 : (last?.unseenMoves ?? 0) + Number(movedUnseen);

  const stillOwed = last?.owed && BigInt(offset) + MARKER < BigInt(last.owed.end) ? last.owed : undefined;
  const owed = bounds && BigInt(offset) + MARKER < bounds.end ? { end: String(bounds.end), since: now } : undefined;

  let stranded = last?.stranded;
  if (bounds && !isStranded(offset, bounds)) stranded = undefined;
  else if (bounds) stranded ??= wasCutByJob(partition, offset, setting) ? 'by-job' : 'otherwise';

  const position = { partition, offset, owed: stillOwed ?? owed, stranded, unseenMoves: unseenMoves || undefined };
  if (ours) return { ...position, jump: undefined };
  return { ...position, jump: last ? nextJump(last, offset, movedUnseen, setting) : carried(offset, setting) };
}

/** A consumer may have started and read on since, so the offset need not match. */
const wasSetByJob = (partition: number, last: Position | undefined, { deeds, group, lastAt }: Setting) =>
  deeds.some(
    ({ kind, item, at }) =>
      kind === 'commit' &&
      item.group === group &&
      item.partition === partition &&
      item.offset !== last?.offset &&
      at > lastAt - LONGEST_ROUND_MS,
  );

const wasCutByJob = (partition: number, offset: string, { deeds }: Setting) =>
  deeds.some(({ kind, item }) =>
    kind === 'truncate'
      ? item.partition === partition && BigInt(item.offset) > BigInt(offset)
      : kind === 'configure' && CUTTING_KEYS.some((key) => key in item.settings),
  );

/** A live consumer may have read on from its old position before its first commit is seen. */
function carried(offset: string, { former, wasLive, now }: Setting): Jump | undefined {
  if (former === undefined || BigInt(former) === 0n) return undefined;
  const suspect = offset === former || (wasLive && BigInt(offset) > BigInt(former));
  return suspect ? { kind: 'carried', from: former, to: offset, at: now } : undefined;
}

function nextJump(last: Position, offset: string, movedUnseen: boolean, setting: Setting): Jump | undefined {
  const { now, lastAt, live } = setting;
  const open = last.jump && now - last.jump.at < EVENT_MS ? last.jump : undefined;
  if (offset === last.offset) return open;

  const unconfirmed = open !== undefined && lastAt - open.at < CONFIRM_MS;
  if (BigInt(offset) < BigInt(last.offset)) {
    if (open?.kind === 'leap' && offset === open.from) return undefined;
    return { kind: 'back', from: last.offset, to: offset, at: now, live: live && setting.wasLive };
  }
  // In a rebalance, a late commit can land on top of a newer one for a moment.
  if (open?.kind === 'back' && unconfirmed && live && open.live && BigInt(offset) >= BigInt(open.from))
    return undefined;
  if (open?.kind === 'back' && movedUnseen && offset === open.from) return undefined;
  // A reset happens once, whereas a reader that is no member keeps committing.
  if (movedUnseen && last.unseenMoves && (open?.kind === 'leap' || open?.kind === 'overtaken'))
    return unconfirmed ? undefined : open;
  return forwardJump(last, offset, movedUnseen, setting) ?? open;
}

function forwardJump(last: Position, offset: string, movedUnseen: boolean, setting: Setting): Jump | undefined {
  const { now, lastAt, bounds, readsUnseen } = setting;
  const watched = now - lastAt <= LONGEST_GAP_MS;
  const behindMs = last.owed ? now - last.owed.since : 0;
  const jump = { from: last.offset, to: offset, at: now };

  if (bounds && isStranded(last.offset, bounds) && !isStranded(offset, bounds)) {
    const accepted = last.stranded === 'by-job' || wasCutByJob(last.partition, last.offset, setting);
    const stopped = !setting.wasLive && !readsUnseen;
    const certain = last.stranded ? stopped || behindMs >= FAR_BEHIND_MS : watched && behindMs >= FAR_BEHIND_MS;
    if (certain && !accepted) return { ...jump, kind: 'overtaken', start: String(bounds.start) };
  }
  const leapt = movedUnseen && watched && !readsUnseen;
  return leapt && BigInt(offset) - BigInt(last.offset) > MARKER ? { ...jump, kind: 'leap' } : undefined;
}
