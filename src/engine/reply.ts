import type { JobEvent } from '../domain/events.ts';
import type { Job } from '../domain/job.ts';
import type { View } from '../domain/view.ts';
import type { Steer } from '../operations/command.ts';
import type { Proposal } from './propose.ts';

export type Reply =
  | ({ kind: 'plan' } & Proposal)
  | { kind: 'steered'; view: View; job: Job; event?: JobEvent; command: Steer }
  | { kind: 'report'; view: View }
  | { kind: 'duplicate' };
