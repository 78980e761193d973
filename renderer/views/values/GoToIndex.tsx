import { useState } from "react";
import { parseCount } from "../../../main/presentation/count.ts";
import { parseShape } from "../../../main/presentation/reading.ts";
import { takeStep } from "../../store/navigation.ts";
import { positionOf } from "./matrix.ts";

export function GoToIndex({ shape }: { shape: number[] }) {
  const [text, setText] = useState("");
  // With one axis, the comma in "1,234" can only group digits.
  const count = shape.length > 1 ? null : parseCount(text);
  const typed = count === null ? parseShape(text) : [count];
  const element = typed && positionOf(shape, typed);
  return (
    <input
      className="push"
      aria-label="Go to index"
      placeholder={`Go to index${shape.length > 1 ? `: ${shape.map(() => 0).join(", ")}` : ""}`}
      aria-invalid={text !== "" && element === null}
      value={text}
      onChange={({ target }) => setText(target.value)}
      onKeyDown={({ key }) => key === "Enter" && element !== null && takeStep({ element })}
    />
  );
}
