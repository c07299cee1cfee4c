import type { Command } from './command.ts';
import { abort } from './commands/abort.ts';
import { advise } from './commands/advise.ts';
import { apply } from './commands/apply.ts';
import { brokers } from './commands/brokers.ts';
import { config } from './commands/config.ts';
import { create } from './commands/create.ts';
import { deleteTopics } from './commands/delete.ts';
import { describe } from './commands/describe.ts';
import { doctor } from './commands/doctor.ts';
import { drain } from './commands/drain.ts';
import { elect } from './commands/elect.ts';
import { health } from './commands/health.ts';
import { help } from './commands/help.ts';
import { history } from './commands/history.ts';
import { lag } from './commands/lag.ts';
import { offsets } from './commands/offsets.ts';
import { purge } from './commands/purge.ts';
import { rebalance } from './commands/rebalance.ts';
import { retry } from './commands/retry.ts';
import { scale } from './commands/scale.ts';
import { shrink } from './commands/shrink.ts';
import { snapshot } from './commands/snapshot.ts';
import { snooze } from './commands/snooze.ts';
import { status } from './commands/status.ts';
import { approve, cancel, pause, resume, skip, throttle } from './commands/steer.ts';
import { topics } from './commands/topics.ts';
import { undo } from './commands/undo.ts';
import { unthrottle } from './commands/unthrottle.ts';

export const COMMANDS: readonly Command[] = [
  scale,
  rebalance,
  drain,
  elect,
  apply,
  shrink,
  deleteTopics,
  purge,
  offsets,
  create,
  config,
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
  topics,
  describe,
  brokers,
  lag,
  health,
  advise,
  snapshot,
  doctor,
  help,
];
