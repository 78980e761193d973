import { ArrowLeft, ArrowRight } from "lucide-react";
import { distanceTo, stepHistory, useHistory, type Way } from "../store/history.ts";
import { IconButton } from "./IconButton.tsx";

function useWay(way: Way) {
  return { disabled: useHistory((history) => distanceTo(way, history) === 0), onClick: () => stepHistory(way) };
}

export function HistoryButtons() {
  return (
    <div className="tool-group history-buttons">
      <IconButton icon={ArrowLeft} label="Back" {...useWay("back")} />
      <IconButton icon={ArrowRight} label="Forward" {...useWay("forward")} />
    </div>
  );
}
