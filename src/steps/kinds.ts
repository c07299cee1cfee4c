import * as z from 'zod';
import { Abort, abort } from './abort.ts';
import { AddPartitions, addPartitions } from './add-partitions.ts';
import { AwaitReaders, awaitReaders } from './await-readers.ts';
import { Configure, configure } from './configure.ts';
import { Elect, elect } from './elect.ts';
import { Reassign, reassign } from './reassign.ts';
import type { StepKind } from './step.ts';

export const Step = z.discriminatedUnion('kind', [Abort, AddPartitions, AwaitReaders, Configure, Elect, Reassign]);
export type Step = z.infer<typeof Step>;

const KINDS: { [Kind in Step['kind']]: StepKind<Extract<Step, { kind: Kind }>> } = {
  abort,
  addPartitions,
  awaitReaders,
  configure,
  elect,
  reassign,
};

export const kindOf = (step: Step): StepKind<Step> => KINDS[step.kind];
