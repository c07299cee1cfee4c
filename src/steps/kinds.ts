import * as z from 'zod';
import { Abort, abort } from './abort.ts';
import { AddPartitions, addPartitions } from './add-partitions.ts';
import { AwaitReaders, awaitReaders } from './await-readers.ts';
import { Configure, configure } from './configure.ts';
import { CreateTopic, createTopic } from './create-topic.ts';
import { DeleteTopic, deleteTopic } from './delete-topic.ts';
import { Elect, elect } from './elect.ts';
import { Migrate } from './migrate/memo.ts';
import { migrate } from './migrate/migrate.ts';
import { Reassign, reassign } from './reassign.ts';
import { SetOffsets, setOffsets } from './set-offsets.ts';
import type { StepKind } from './step.ts';
import { Truncate, truncate } from './truncate.ts';

export const Step = z.discriminatedUnion('kind', [
  Abort,
  AddPartitions,
  AwaitReaders,
  Configure,
  CreateTopic,
  DeleteTopic,
  Elect,
  Migrate,
  Reassign,
  SetOffsets,
  Truncate,
]);
export type Step = z.infer<typeof Step>;

const KINDS: { [Kind in Step['kind']]: StepKind<Extract<Step, { kind: Kind }>> } = {
  abort,
  addPartitions,
  awaitReaders,
  configure,
  createTopic,
  deleteTopic,
  elect,
  migrate,
  reassign,
  setOffsets,
  truncate,
};

export const kindOf = (step: Step): StepKind<Step> => KINDS[step.kind];
