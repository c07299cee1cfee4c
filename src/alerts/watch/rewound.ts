import { count } from '../../domain/wording.ts';
import { distanceOf, jumpRule } from './jumps.ts';
import { eachPartition, groupName } from './rule.ts';

export const rewound = jumpRule('back', ({ group, topic }, jumps) => {
  const moves = eachPartition(jumps, ({ from, to }) => `from ${from} to ${to}`);
  return `${groupName(group)} was reset backwards on ${topic}, by ${count(distanceOf(jumps), 'record')}: ${moves}.`;
});
