import type { Probe } from '../domain/diagnosis.ts';
import type { JobEvent } from '../domain/events.ts';
import type { Job } from '../domain/job.ts';
import type { KafkaReader } from '../domain/kafka.ts';
import type { Pacing } from '../domain/pacing.ts';
import type { Actor, Defaults, Policy } from '../domain/policy.ts';
import type { RecordSource } from '../domain/records.ts';
import type { Person, Seat } from '../domain/roles.ts';
import type { View } from '../domain/view.ts';
import type { Args, Fields } from './grammar/fields.ts';
import type { OptionName } from './grammar/options.ts';
import type { Draft } from './planning/draft.ts';
import type { Alerts, History } from './ports.ts';

/** What the requester and the cluster have settled about a change, whichever it is. */
export type Terms = {
  policy: Policy;
  pacing: Pacing;
  now: number;
  exclude: readonly string[];
  /** For a retry: the only topics to plan for. */
  only?: ReadonlySet<string>;
};

/** Redis is reached only by the commands that ask for it. */
export type Sources = {
  kafka: KafkaReader;
  records: () => Promise<RecordSource>;
  history: () => Promise<History>;
  readFile: (path: string) => Promise<string>;
  /** Lets time pass between two samples. */
  wait: (ms: number) => Promise<unknown>;
  dryRun?: boolean;
};

type About<Declared extends Fields> = {
  name: string;
  summary: string;
  /** The words after the name. */
  example: string;
  fields: Declared;
  terminalOnly?: true;
  /** The common options that mean nothing to it, and that its help leaves out. */
  ignores?: readonly OptionName[];
};

type Untyped = Record<string, unknown>;

export type Change = About<Fields> & {
  type: 'change';
  defaults?: Partial<Defaults>;
  draft(args: Untyped, terms: Terms, sources: Sources): Promise<{ clusterId: string; draft: Draft }>;
};

/** Stands for an earlier job's command, cut down to some of its topics. */
export type Rerun = About<Fields> & { type: 'rerun'; topics(job: Job, history: History): Promise<string[]> };

export type Wish = JobEvent extends infer Event ? (Event extends JobEvent ? Omit<Event, 'at'> : never) : never;
export type Steering = {
  job: Job;
  actor: Actor;
  policy: Policy;
  history: History;
  person: Person;
  seats: readonly Seat[];
  identify: (actor: Actor) => Promise<Person>;
  /** Refuses, unless the actor may approve this job. */
  needApprover: (what: string) => void;
};

export type Steer<Declared extends Fields = Fields> = About<Declared> & {
  type: 'steer';
  /** Whether a terminal stays to see the job through, and whether it does so however long the job waits. */
  follows?: 'until-it-waits' | 'patiently';
  /** It only ever makes a job do less. */
  stops?: true;
  /** Nothing, if the job is already as wished. */
  wish(args: Args<Declared>, steering: Steering): Wish | undefined | Promise<Wish>;
};

export type Looking = {
  actor: Actor;
  now: number;
  wait: Sources['wait'];
  probes: () => Promise<Probe[]>;
  commands: readonly Command[];
  history: () => Promise<History>;
  cluster: () => Promise<{ policy: Policy; kafka: KafkaReader }>;
};

export type Look<Declared extends Fields = Fields> = About<Declared> & {
  type: 'look';
  report(args: Args<Declared>, looking: Looking): View | Promise<View>;
};

export type Tending = { person: Person; actor: Actor; now: number; policy: Policy; clusterId: string; alerts: Alerts };

/** Steers a cluster's watch rather than a job. */
export type Tend<Declared extends Fields = Fields> = About<Declared> & {
  type: 'tend';
  act(args: Args<Declared>, tending: Tending): Promise<View>;
};

export type Command = Change | Rerun | Steer | Tend | Look;

/** A change has two halves: `gather` reads, and `plan` is pure, so the same facts give the same plan. */
export function change<Declared extends Fields, Facts extends { seen: { clusterId: string } }>(
  definition: About<Declared> & {
    defaults?: Partial<Defaults>;
    gather: (args: Args<Declared>, terms: Terms, sources: Sources) => Promise<Facts>;
    plan: (facts: Facts, args: Args<Declared>, terms: Terms) => Draft;
  },
): Change {
  const { gather, plan, ...about } = definition;
  return {
    ...about,
    type: 'change',
    async draft(args, terms, sources) {
      const facts = await gather(args as Args<Declared>, terms, sources);
      return { clusterId: facts.seen.clusterId, draft: plan(facts, args as Args<Declared>, terms) };
    },
  };
}

export const steer = <Declared extends Fields>(definition: Omit<Steer<Declared>, 'type'>): Steer => ({
  ...definition,
  type: 'steer',
});

export const tend = <Declared extends Fields>(definition: Omit<Tend<Declared>, 'type'>): Tend => ({
  ...definition,
  type: 'tend',
});

export const look = <Declared extends Fields>(definition: Omit<Look<Declared>, 'type'>): Look => ({
  ...definition,
  type: 'look',
});
