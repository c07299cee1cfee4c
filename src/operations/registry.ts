import { abort } from './abort.ts';
import type { Command } from './command.ts';
import { help } from './help.ts';
import { history } from './history.ts';
import { retry } from './retry.ts';
import { scale } from './scale.ts';
import { snapshot } from './snapshot.ts';
import { status } from './status.ts';
import { approve, cancel, pause, resume, skip, throttle } from './steer.ts';
import { undo } from './undo.ts';
import { unthrottle } from './unthrottle.ts';

export const COMMANDS: readonly Command[] = [
  scale,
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
  status,
  history,
  snapshot,
  help,
];
