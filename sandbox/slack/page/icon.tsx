const paths = {
  close: 'M6 6l12 12M18 6L6 18',
  download: 'M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 19h14',
  eye: 'M2.5 12Q6 5.5 12 5.5T21.5 12Q18 18.5 12 18.5T2.5 12zM9.5 12a2.5 2.5 0 105 0 2.5 2.5 0 10-5 0',
  file: 'M7 3.5h7l4 4v13H7zM14 3.5v4h4M10 12.5h5M10 16h5',
  hash: 'M10 4L8 20M16 4l-2 16M5 9h15M4 15h15',
  send: 'M4 4.5L20.5 12 4 19.5 6.5 12zM6.5 12H13',
  shield: 'M12 3l7.5 3v6q0 6-7.5 9-7.5-3-7.5-9V6zM8.7 12l2.4 2.4 4.3-4.6',
};

export function Icon({ name }: { name: keyof typeof paths }) {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
