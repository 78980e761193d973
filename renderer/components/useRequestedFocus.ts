import { useEffect, useRef } from "react";
import { requestFocus, useNavigation } from "../store/navigation.ts";

/** A ref for a field that gets the focus when a menu command asks for it. */
export function useRequestedFocus<Field extends HTMLInputElement | HTMLTextAreaElement>(name: "position" | "query") {
  const field = useRef<Field>(null);
  const asked = useNavigation((state) => state.asking === name);
  useEffect(() => {
    if (!asked) return;
    field.current?.focus();
    field.current?.select();
    requestFocus(null);
  }, [asked]);
  return field;
}
