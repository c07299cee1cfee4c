import { partitionKey } from '../../domain/cluster.ts';
import { jumpRule } from './jumps.ts';
import { eachPartition, groupName, recordRange } from './rule.ts';

/** Until the new log has grown that far, the offset is past its end, which another rule reports. */
export const carriedOver = jumpRule(
  'carried',
  ({ group, topic }, jumps) => {
    const skipped = eachPartition(jumps, ({ from }) => recordRange(0n, BigInt(from)));
    return jumps.every(({ from, to }) => from === to)
      ? `${groupName(group)} committed its position in the old ${topic} onto the new one, and so skipped ${skipped}.`
      : `${groupName(group)} was live while ${topic} was recreated, and is already beyond its old position. If it kept that position, it skipped ${skipped}.`;
  },
  ({ topic }, { partition, from }, { bounds }) =>
    BigInt(from) <= (bounds.get(partitionKey({ topic, partition }))?.end ?? BigInt(from)),
);
