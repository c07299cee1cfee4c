import type { Forwarding } from '../../domain/migration.ts';
import type { Verification } from '../../domain/verification.ts';
import { type Comparing, compareLatestValues, compareRecent } from './contents.ts';
import { compareCopies, type Lanes } from './copies.ts';

const LAZY_MS = 30_000;

const wantsContents = ({ contentsSince }: Forwarding, { contents }: Verification) =>
  contentsSince !== undefined && ((contents?.startedAt ?? 0) < contentsSince || contents?.differs !== undefined);

/** Topics that others fill are compared again until they agree, with rests that grow with the work. */
export function isDue(plan: Forwarding, last: Verification, now: number): boolean {
  if (plan.verify === 'never' || last.fault !== undefined) return false;
  if (plan.verify === 'lazily') return now - last.at >= LAZY_MS;
  const { contents } = last;
  if (plan.copy !== false || !contents || contents.startedAt < (plan.contentsSince ?? 0)) return true;
  return contents.differs !== undefined && now - last.at >= last.at - contents.startedAt;
}

/** Can be cut short at any moment, and then starts again from the last round's end. */
export async function verifyRound(
  comparing: Comparing,
  lanes: Lanes,
  plan: Forwarding,
  earlier: Verification,
): Promise<Verification> {
  const startedAt = comparing.now();
  try {
    const forwarded = plan.copy !== false;
    const copied = forwarded ? await compareCopies(comparing, lanes, plan, earlier) : earlier;
    if (copied.fault !== undefined || !wantsContents(plan, copied))
      return { ...copied, trouble: undefined, at: comparing.now() };

    const contents = await (plan.compacted
      ? compareLatestValues(comparing, plan, copied)
      : compareRecent(comparing, plan));
    const fault = forwarded && contents.differs !== undefined ? `verification failed: ${contents.differs}` : undefined;
    return { ...copied, contents: { startedAt, ...contents }, fault, trouble: undefined, at: comparing.now() };
  } catch (error) {
    // Whatever it is, people must hear of it if it lasts, since producers may be stopped and waiting.
    if (comparing.stop.aborted || !(error instanceof Error)) throw error;
    return { ...earlier, trouble: error.message, at: comparing.now() };
  }
}
