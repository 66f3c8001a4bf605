/** The request may have been carried out all the same. */
export function isUnanswered({ code }: { code: string }): boolean {
  return code === "no_answer" || code === "unavailable";
}
