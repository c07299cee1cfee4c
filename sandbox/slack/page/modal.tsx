import type { SubmitEvent } from 'react';
import type { Modal as OpenModal } from '../workspace.ts';
import { Blocks } from './blocks.tsx';
import { Dialog } from './dialog.tsx';
import { useSession } from './session.ts';

export function Modal({ modal, failure }: { modal: OpenModal; failure?: string }) {
  const { user, act } = useSession();
  const dismiss = () => void act({ type: 'dismiss', user });

  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>;
    void act({ type: 'submit', user, values });
  }

  return (
    <Dialog title={modal.title.text} onClose={dismiss}>
      <form onSubmit={submit}>
        <Blocks blocks={modal.blocks} errors={modal.errors} />
        {failure && <p role="alert">{failure}</p>}
        <footer>
          <button type="button" className="button" onClick={dismiss}>
            {modal.close?.text ?? 'Cancel'}
          </button>
          {modal.submit && (
            <button type="submit" className="button" data-style="primary">
              {modal.submit.text}
            </button>
          )}
        </footer>
      </form>
    </Dialog>
  );
}
