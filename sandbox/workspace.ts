import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import getPort, { portNumbers } from 'get-port';
import pWaitFor from 'p-wait-for';
import { onExit } from 'signal-exit';

export const HOST = '127.0.0.1';

export type Daemon = {
  /** Standard output and error together; only the end of a very long one. */
  output(): string;
  /** Waits for `ready`, and fails with the process's output if it exits or takes too long. */
  until(ready: () => boolean | Promise<boolean>, milliseconds?: number): Promise<void>;
  isRunning(): boolean;
  pid: number | undefined;
  signal(signal: NodeJS.Signals): void;
  /** Resolves once the process has gone. */
  end(signal?: NodeJS.Signals): Promise<void>;
};

export type Workspace = {
  dir: string;
  start(command: string, args: readonly string[], env?: NodeJS.ProcessEnv): Daemon;
  close(): Promise<void>;
};

const OUTPUT_CHARS = 200_000;
const START_MS = 180_000;

// No handler runs on SIGKILL, but the system closes this script's input. Its last line lists the living processes.
const REAPER = 'while read -r line; do pids=$line; done; [ -z "$pids" ] || { kill -9 $pids; sleep 1; }; rm -rf "$0"';

/** A temporary folder and the processes that use it, none of which outlives this process, however it ends. */
export function openWorkspace(name: string): Workspace {
  const dir = mkdtempSync(join(tmpdir(), `steward-${name}-`));
  const living = new Map<Daemon, number | undefined>();
  const reaper = spawn('sh', ['-c', REAPER, dir], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  reaper.unref();
  const tellReaper = () => reaper.stdin.write(`${[...living.values()].join(' ')}\n`);
  const removeDir = () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  const forgetExit = onExit(() => {
    for (const daemon of living.keys()) daemon.signal('SIGKILL');
    living.clear();
    tellReaper();
    removeDir();
  });
  let closed = false;

  return {
    dir,
    start(command, args, env) {
      if (closed) throw new Error(`The ${name} sandbox has stopped`);
      const { daemon, exited } = startDaemon(command, args, dir, env);
      living.set(daemon, daemon.pid);
      tellReaper();
      void exited.then(() => living.delete(daemon) && tellReaper());
      return daemon;
    },
    async close() {
      closed = true;
      await Promise.all([...living.keys()].map((daemon) => daemon.end()));
      removeDir();
      forgetExit();
      reaper.stdin.end();
    },
  };
}

function startDaemon(command: string, args: readonly string[], cwd: string, env?: NodeJS.ProcessEnv) {
  // Detached, so that Ctrl-C reaches only the owner, which can then stop things in its own order.
  const child = spawn(command, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  let running = true;
  const record = (chunk: Buffer | Error) => (output = (output + chunk.toString()).slice(-OUTPUT_CHARS));
  child.stdout.on('data', record);
  child.stderr.on('data', record);
  child.on('error', record);
  const exited = new Promise((resolve) => child.on('close', resolve)).then(() => (running = false));

  const daemon: Daemon = {
    output: () => output,
    async until(ready, milliseconds = START_MS) {
      const timeout = { milliseconds, fallback: () => undefined };
      await pWaitFor(() => !running || ready(), { interval: 25, timeout });
      if (!running || !(await ready())) throw new Error(`${command} did not get ready:\n${output.slice(-4000)}`);
    },
    isRunning: () => running,
    pid: child.pid,
    signal: (signal) => void child.kill(signal),
    async end(signal = 'SIGKILL') {
      child.kill(signal);
      await exited;
    },
  };
  return { daemon, exited };
}

/** Below the range that outgoing connections draw from, so that a restarted server finds its port still free. */
export function freePort(): Promise<number> {
  return getPort({ host: HOST, port: portNumbers(randomInt(15_000, 32_000), 32_767) });
}
