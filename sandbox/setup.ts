import { kafkaJars } from './kafka/jars.ts';
import { ensureTools } from './tools.ts';

try {
  await ensureTools(['java', 'maven', 'redis', 'chromium', 'kcat', 'openssl']);
  await kafkaJars();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
