import type { Redis } from 'ioredis';

/** A hash field, and the value that it must still have. */
export type Guard = [key: string, field: string, expected: string];

export type Command = (string | number)[];

// Arguments stay flat, as [length, word...] runs, since decoding a plan as JSON inside Redis would stall it.
const SCRIPT = `
local at = 2
for guard = 1, tonumber(ARGV[1]) do
  if redis.call('HGET', ARGV[at], ARGV[at + 1]) ~= ARGV[at + 2] then return guard end
  at = at + 3
end
while at <= #ARGV do
  local length = tonumber(ARGV[at])
  redis.call(unpack(ARGV, at + 1, at + length))
  at = at + length + 1
end
return 0`;

/** Runs all of the commands or, if a guard fails, none. Returns the guard that failed. */
export async function atomically(
  redis: Redis,
  guards: readonly Guard[],
  commands: readonly Command[],
): Promise<Guard | undefined> {
  const args = [guards.length, ...guards.flat(), ...commands.flatMap((command) => [command.length, ...command])];
  const failed = (await redis.call('EVAL', [SCRIPT, 0, ...args])) as number;
  return guards[failed - 1];
}
