import { belowMinIsr } from './below-min-isr.ts';
import { carriedOver } from './carried-over.ts';
import { grown } from './grown.ts';
import { leapt } from './leapt.ts';
import { leftThrottle } from './left-throttle.ts';
import { leftoverOffsets } from './leftover-offsets.ts';
import { offline } from './offline.ts';
import { beforeStart, pastEnd } from './out-of-range.ts';
import { overtaken } from './overtaken.ts';
import { recreated } from './recreated.ts';
import { rewound } from './rewound.ts';
import type { WatchRule } from './rule.ts';

/** The gravest come first. */
export const RULES: readonly WatchRule[] = [
  offline,
  belowMinIsr,
  recreated,
  carriedOver,
  leapt,
  overtaken,
  rewound,
  pastEnd,
  beforeStart,
  leftoverOffsets,
  grown,
  leftThrottle,
];
