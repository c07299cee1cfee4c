import { abort } from './abort.ts';
import { apply } from './apply.ts';
import type { Command } from './command.ts';
import { drain } from './drain.ts';
import { elect } from './elect.ts';
import { help } from './help.ts';
import { history } from './history.ts';
import { rebalance } from './rebalance.ts';
import { retry } from './retry.ts';
import { scale } from './scale.ts';
import { snapshot } from './snapshot.ts';
import { snooze } from './snooze.ts';
import { status } from './status.ts';
import { approve, cancel, pause, resume, skip, throttle } from './steer.ts';
import { undo } from './undo.ts';
import { unthrottle } from './unthrottle.ts';

export const COMMANDS: readonly Command[] = [
  scale,
  rebalance,
  drain,
  elect,
  apply,
  abort,
  unthrottle,
  undo,
  retry,
  approve,
  cancel,
  pause,
  resume,
  skip,
  throttle,
  snooze,
  status,
  history,
  snapshot,
  help,
];
