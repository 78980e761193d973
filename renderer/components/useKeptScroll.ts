import { type RefObject, useLayoutEffect } from "react";

const offsets = new WeakMap<object, number>();

/** Scrolls to where the user left `content`, or to the top if it is new. Switching views then keeps the position. */
export function useKeptScroll(scroller: RefObject<HTMLElement | null>, content: object | undefined): void {
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !content) return undefined;
    element.scrollTop = offsets.get(content) ?? 0;
    const keep = (): void => void offsets.set(content, element.scrollTop);
    element.addEventListener("scroll", keep);
    return () => element.removeEventListener("scroll", keep);
  }, [scroller, content]);
}
