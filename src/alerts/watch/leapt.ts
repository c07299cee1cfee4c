import { count } from '../../domain/wording.ts';
import { distanceOf, jumpRule } from './jumps.ts';
import { eachPartition, groupName } from './rule.ts';

export const leapt = jumpRule('leap', ({ group, topic }, jumps) => {
  const moves = eachPartition(jumps, ({ from, to }) => `from ${from} to ${to}`);
  const distance = count(distanceOf(jumps), 'record');
  return `${groupName(group)} leapt over ${distance} of ${topic} with no member seen: ${moves}. Its lag fell, but that does not mean that it read them.`;
});
