// Plans and looks run here, off the main thread, so that a large one delays neither Slack's acknowledgements nor any job.
import { workerData } from 'piscina';
import type { Config } from './config/config.ts';
import { connectLazily } from './connections.ts';
import { Refusal, Unreachable } from './domain/errors.ts';
import type { View } from './domain/view.ts';
import { report } from './engine/look.ts';
import { type Asker, type Proposal, propose } from './engine/propose.ts';
import { createLog } from './log.ts';

/** An error's class does not survive the crossing between threads. */
export type Planned = { proposal?: Proposal; view?: View } | { refusal: string } | { unreachable: string };

export type Request = { words: string; asker: Asker; look?: true };

const config = workerData as Config;
const connections = connectLazily(config, createLog(config.logLevel ?? 'info', config.secrets));

export async function plan({ words, asker, look }: Request): Promise<Planned> {
  try {
    if (look) return { view: { ...(await report(connections, words, asker)), data: undefined } };
    const proposal = await propose(connections, words, asker);
    return { proposal: proposal && { job: proposal.job, view: { ...proposal.view, data: undefined } } };
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error.message };
    if (error instanceof Unreachable) return { unreachable: error.message };
    throw error;
  }
}
