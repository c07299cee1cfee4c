// Planning runs here, off the main thread, so that a large plan delays neither Slack's acknowledgements nor any job.
import { workerData } from 'piscina';
import type { Config } from './config/config.ts';
import { connectLazily } from './connections.ts';
import { Refusal, Unreachable } from './domain/errors.ts';
import { type Asker, type Proposal, propose } from './engine/propose.ts';
import { createLog } from './log.ts';

/** An error's class does not survive the crossing between threads. */
export type Planned = { proposal: Proposal | undefined } | { refusal: string } | { unreachable: string };

const config = workerData as Config;
const connections = connectLazily(config, createLog(config.logLevel ?? 'info', config.secrets));

export default async function plan({ words, asker }: { words: string; asker: Asker }): Promise<Planned> {
  try {
    const proposal = await propose(connections, words, asker);
    return { proposal: proposal && { job: proposal.job, view: { ...proposal.view, data: undefined } } };
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error.message };
    if (error instanceof Unreachable) return { unreachable: error.message };
    throw error;
  }
}
