import { existsSync } from 'node:fs';
import { execa, execaSync } from 'execa';
import which from 'which';

type Tool = 'java' | 'maven' | 'redis' | 'chromium' | 'kcat' | 'openssl';

type PackageManager = { program: string; needsRoot: boolean; commands(tools: readonly Tool[]): string[][] };

const find = (program: string) => which.sync(program, { nothrow: true }) ?? undefined;

const LOCATE: Record<Tool, () => string | undefined> = {
  // Homebrew keeps its JDK off the PATH.
  java: () =>
    [find('java'), '/opt/homebrew/opt/openjdk/bin/java', '/usr/local/opt/openjdk/bin/java'].find(isJava17OrLater),
  maven: () => find('mvn'),
  redis: () => find('redis-server'),
  kcat: () => find('kcat'),
  openssl: () => find('openssl'),
  chromium: () =>
    [
      ...['chromium', 'chromium-browser', 'google-chrome'].map(find),
      '/Applications/Chromium.app/Contents/MacOS/Chromium',
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    ].find((path) => path !== undefined && existsSync(path)),
};

// No one JDK package is both in every release and new enough, so apt is given a choice.
const APT = {
  java: 'openjdk-21-jre-headless | openjdk-17-jre-headless',
  maven: 'maven',
  redis: 'redis-server',
  chromium: 'chromium',
  kcat: 'kcat',
  openssl: 'openssl',
};
const DNF = {
  java: 'java-21-openjdk-headless',
  maven: 'maven',
  redis: '/usr/bin/redis-server',
  chromium: 'chromium',
  kcat: 'kcat',
  openssl: 'openssl',
};
const BREW = {
  java: 'openjdk',
  maven: 'maven',
  redis: 'redis',
  chromium: 'google-chrome',
  kcat: 'kcat',
  openssl: 'openssl',
};

const MANAGERS: readonly PackageManager[] = [
  {
    program: 'apt-get',
    needsRoot: true,
    commands: (tools) => [
      ['apt-get', 'update'],
      ['apt-get', 'satisfy', '-y', '--no-install-recommends', ...tools.map((tool) => APT[tool])],
    ],
  },
  {
    program: 'dnf',
    needsRoot: true,
    commands: (tools) => [['dnf', 'install', '-y', ...tools.map((tool) => DNF[tool])]],
  },
  { program: 'brew', needsRoot: false, commands: (tools) => [['brew', 'install', ...tools.map((tool) => BREW[tool])]] },
];

/** Installs the missing tools with the system's package manager, or throws with the command to run by hand. */
export async function ensureTools(tools: readonly Tool[]): Promise<void> {
  const findMissing = () => tools.filter((tool) => LOCATE[tool]() === undefined);
  const missing = findMissing();
  if (missing.length === 0) return;

  const needed = `The sandbox needs ${missing.map((tool) => (tool === 'java' ? 'java 17 or later' : tool)).join(', ')}.`;
  const manager = MANAGERS.find(({ program }) => find(program));
  if (!manager) {
    throw new Error(
      `${needed} Found no apt, dnf or Homebrew. With Homebrew (https://brew.sh), run:\n  brew install ${missing.map((tool) => BREW[tool]).join(' ')}`,
    );
  }

  const sudo = manager.needsRoot && process.getuid?.() !== 0 ? ['sudo'] : [];
  const script = manager
    .commands(missing)
    .map((words) => [...sudo, ...words].map((word) => (word.includes(' ') ? `'${word}'` : word)).join(' '))
    .join(' && ');
  console.log(`${needed} Installing with:\n  ${script}`);
  const env = { DEBIAN_FRONTEND: 'noninteractive' };
  const { failed } = await execa(script, { shell: true, stdio: 'inherit', env, reject: false });
  if (failed) throw new Error(`${needed} Installing failed. Run this, then try again:\n  ${script}`);

  const hidden = findMissing();
  if (hidden.length > 0) throw new Error(`Installed ${hidden.join(', ')}, but the PATH does not lead to it.`);
}

export const chromiumPath = () => pathOf('chromium');
export const javaPath = () => pathOf('java');

function pathOf(tool: Tool): string {
  const path = LOCATE[tool]();
  if (path === undefined) throw new Error(`Found no ${tool}. "npm test" and "npm run demo" install it.`);
  return path;
}

function isJava17OrLater(path: string | undefined): boolean {
  if (path === undefined || !existsSync(path)) return false;
  const { stderr } = execaSync(path, ['-version'], { reject: false });
  return Number(/version "(\d+)/.exec(stderr)?.[1]) >= 17;
}
