import { Refusal } from '../domain/errors.ts';
import type { Plan } from '../steps/plan.ts';
import type { Flags } from './flags.ts';

const atKeyboard = () => process.stdin.isTTY && process.stderr.isTTY;

/** What a plan is for, in a form that is hard to type by habit. */
function confirmationOf({ tasks }: Plan, cluster: string): string {
  const partitions = tasks.map(
    ({ steps }) =>
      steps.flatMap((step) => ('from' in step && Array.isArray(step.from) ? step.from.length : []))[0] ?? 0,
  );
  const total = partitions.reduce((sum, count) => sum + count, 0);
  return tasks.length === 1 ? `${tasks[0]?.name ?? ''}:${total}` : `${cluster}:${tasks.length}:${total}`;
}

export async function askToApprove(flags: Flags, plan: Plan, cluster: string): Promise<boolean> {
  if (flags.confirm !== undefined) {
    const expected = confirmationOf(plan, cluster);
    if (flags.confirm.trim() === expected) return true;
    throw new Refusal(`--confirm does not match this plan, which is for ${expected}. Nothing was changed.`);
  }
  if (flags.yes) return true;
  if (!atKeyboard())
    throw new Refusal(
      'There is no terminal to ask in. Pass --yes to approve, or --dry-run to only plan. Nothing was changed.',
    );
  const { confirm } = await import('@clack/prompts');
  return (await confirm({ message: 'Run this plan?', initialValue: false, output: process.stderr })) === true;
}

export async function askWhatToInterrupt(): Promise<'cancel' | 'leave' | 'stay'> {
  if (!atKeyboard()) return 'leave';
  const { select, isCancel } = await import('@clack/prompts');
  const choice = await select({
    message: 'The job is still running.',
    output: process.stderr,
    options: [
      { value: 'stay' as const, label: 'Keep watching' },
      { value: 'cancel' as const, label: 'Cancel it', hint: 'reverts the moves under way' },
      { value: 'leave' as const, label: 'Leave it', hint: 'for serve, or steward resume' },
    ],
  });
  return isCancel(choice) ? 'leave' : choice;
}
