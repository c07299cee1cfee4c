import { Refusal } from '../domain/errors.ts';
import type { Job } from '../domain/job.ts';
import { tidy } from '../operations/grammar/words.ts';
import { confirmationOf, type Plan } from '../steps/plan.ts';
import type { Flags } from './flags.ts';

const atKeyboard = () => process.stdin.isTTY && process.stderr.isTTY;

export async function askToApprove(flags: Flags, plan: Plan, { cluster, confirm: mustType }: Job): Promise<boolean> {
  if (flags.confirm !== undefined) {
    const expected = confirmationOf(plan.tasks, cluster);
    if (tidy(flags.confirm) === expected) return true;
    throw new Refusal(`--confirm does not match this plan, which is for ${expected}. Nothing was changed.`);
  }
  if (flags.yes && mustType === undefined) return true;
  if (mustType !== undefined && (flags.yes || !atKeyboard())) {
    throw new Refusal(`This plan deletes data for good, so it needs --confirm ${mustType}. Nothing was changed.`);
  }
  if (!atKeyboard()) {
    throw new Refusal(
      'There is no terminal to ask in. Pass --yes to approve, or --dry-run to only plan. Nothing was changed.',
    );
  }
  const { confirm, text } = await import('@clack/prompts');
  const output = process.stderr;
  if (mustType === undefined)
    return (await confirm({ message: 'Run this plan?', initialValue: false, output })) === true;
  const typed = await text({
    message: `This cannot be undone. Type ${mustType} to run it.`,
    validate: (entry) => (!entry || tidy(entry) === mustType ? undefined : `That is not ${mustType}. Esc cancels.`),
    output,
  });
  return typeof typed === 'string' && tidy(typed) === mustType;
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
