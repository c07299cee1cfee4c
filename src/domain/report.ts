import * as z from 'zod';

export const Stage = z.enum([
  'copy',
  'verify',
  'soak',
  'readers',
  'recheck',
  'writers',
  'release',
  'retire',
  'stopped',
]);
export type Stage = z.infer<typeof Stage>;

/** Where a shrink stands, as people are told. It changes only when there is news, so it holds no running figures. */
export const Report = z.object({
  stage: Stage,
  text: z.string(),
  /** `reading` and `stopped` groups are still on the old topic. `movable` ones can be handed their place in the new. */
  groups: z.array(z.object({ id: z.string(), status: z.enum(['reading', 'stopped', 'moved']), movable: z.boolean() })),
});
export type Report = z.infer<typeof Report>;

/** Someone must act on these, or is waiting for them. */
export const isUrgent = ({ stage }: Report): boolean => ['writers', 'retire', 'stopped'].includes(stage);
