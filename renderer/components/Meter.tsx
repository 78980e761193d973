/** A bar beside a figure that says the same in words. */
export function Meter({ share }: { share: number }) {
  return (
    <span className="meter" aria-hidden>
      <span style={{ width: `${share * 100}%` }} />
    </span>
  );
}
