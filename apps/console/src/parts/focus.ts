/** As a `ref`, it gives an element the focus when that appears, in place of the control that has gone. */
export function focus(element: HTMLElement | null): void {
  element?.focus();
}
