import prettyBytes from 'pretty-bytes';
import { useState } from 'react';
import type { Attachment } from '../workspace.ts';
import { Dialog } from './dialog.tsx';
import { Icon } from './icon.tsx';

export function FileCard({ file: { id, name, title, bytes } }: { file: Attachment }) {
  const [preview, setPreview] = useState<string>();
  const url = `/files/${id}`;
  const open = async () => setPreview(await (await fetch(url)).text());
  return (
    <div className="file">
      <button type="button" onClick={() => void open()}>
        <Icon name="file" />
        <strong>{title}</strong>
        <span>{prettyBytes(bytes)}</span>
      </button>
      <a className="icon-button" href={url} download={name} aria-label={`Download ${name}`}>
        <Icon name="download" />
      </a>
      {preview !== undefined && (
        <Dialog title={name} onClose={() => setPreview(undefined)}>
          <pre>{preview}</pre>
        </Dialog>
      )}
    </div>
  );
}
