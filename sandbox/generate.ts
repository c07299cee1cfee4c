// Writes the files that are derived from the source. Tests fail while either is stale.
import { readFileSync, writeFileSync } from 'node:fs';
import { execaSync } from 'execa';
import { COMMANDS_PAGE, withTables } from './commands-page.ts';
import { configSchema } from './config-schema.ts';

writeFileSync(COMMANDS_PAGE, withTables(readFileSync(COMMANDS_PAGE, 'utf8')));
writeFileSync('steward.schema.json', JSON.stringify(configSchema()));
execaSync('biome', ['format', '--write', 'steward.schema.json'], { preferLocal: true });
