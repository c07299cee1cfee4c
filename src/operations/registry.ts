import { abort } from './abort.ts';
import { advise } from './advise.ts';
import { apply } from './apply.ts';
import { brokers } from './brokers.ts';
import type { Command } from './command.ts';
import { config } from './config.ts';
import { create } from './create.ts';
import { deleteTopics } from './delete.ts';
import { describe } from './describe.ts';
import { doctor } from './doctor.ts';
import { drain } from './drain.ts';
import { elect } from './elect.ts';
import { health } from './health/health.ts';
import { help } from './help.ts';
import { history } from './history.ts';
import { lag } from './lag.ts';
import { offsets } from './offsets.ts';
import { purge } from './purge.ts';
import { rebalance } from './rebalance.ts';
import { retry } from './retry.ts';
import { scale } from './scale.ts';
import { shrink } from './shrink.ts';
import { snapshot } from './snapshot.ts';
import { snooze } from './snooze.ts';
import { status } from './status.ts';
import { approve, cancel, pause, resume, skip, throttle } from './steer.ts';
import { topics } from './topics.ts';
import { undo } from './undo.ts';
import { unthrottle } from './unthrottle.ts';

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
