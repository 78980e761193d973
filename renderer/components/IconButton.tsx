import type { LucideIcon } from "lucide-react";

interface Props {
  icon: LucideIcon;
  label: string;
  disabled?: boolean;
  /** Makes it a toggle. */
  pressed?: boolean;
  onClick(): void;
}

export function IconButton({ icon: Icon, label, disabled, pressed, onClick }: Props) {
  return (
    <button
      type="button"
      className="quiet"
      aria-label={label}
      title={label}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={() => onClick()}
    >
      <Icon />
    </button>
  );
}
