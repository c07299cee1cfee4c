import { jumpRule } from './jumps.ts';
import { eachPartition, groupName, recordRange } from './rule.ts';

export const overtaken = jumpRule('overtaken', ({ group, topic }, jumps) => {
  const lost = eachPartition(
    jumps,
    ({ from, to, start = to }) => `${recordRange(BigInt(from), BigInt(start))} (it is now at ${to})`,
  );
  return `${groupName(group)} leapt forwards on ${topic} from before the log's start. Deleted before it got there: ${lost}. If it was reset to latest, it skipped more.`;
});
