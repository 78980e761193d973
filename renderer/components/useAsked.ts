import { useEffect, useRef } from "react";
import { askFor, useNavigation } from "../store/navigation.ts";

/** A ref for a field that takes the keyboard when a menu command asks for it. */
export function useAsked<Field extends HTMLInputElement | HTMLTextAreaElement>(name: "position" | "query") {
  const field = useRef<Field>(null);
  const asked = useNavigation((state) => state.asking === name);
  useEffect(() => {
    if (!asked) return;
    field.current?.focus();
    field.current?.select();
    askFor(null);
  }, [asked]);
  return field;
}
