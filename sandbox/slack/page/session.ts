import { createContext, use, useEffect, useState } from 'react';
import type { UserId } from '../directory.ts';
import type { Action, PageState } from '../page-server.ts';

interface Session {
  readonly user: UserId;
  /** Resolves with whether it worked; a failure has been shown already. */
  readonly act: (action: Action) => Promise<boolean>;
}

export const SessionContext = createContext<Session>({ user: 'UREQUESTER', act: () => Promise.resolve(false) });
export const useSession = () => use(SessionContext);

export function usePageState(): PageState {
  const [state, setState] = useState<PageState>({ messages: [], modals: {}, homes: {}, appConnected: false });
  useEffect(() => {
    const source = new EventSource('/state');
    source.onmessage = ({ data }: MessageEvent<string>) => setState(JSON.parse(data) as PageState);
    source.onerror = () => setState((last) => ({ ...last, appConnected: false }));
    return () => source.close();
  }, []);
  return state;
}

/** Resolves with what went wrong, if anything. */
export async function send(action: Action): Promise<string | undefined> {
  try {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch('/act', { method: 'POST', headers, body: JSON.stringify(action) });
    return response.ok ? undefined : await response.text();
  } catch {
    return 'The sandbox is not running.';
  }
}
