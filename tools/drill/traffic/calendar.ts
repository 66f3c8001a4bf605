export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
/** The default TIME_ZONE has no summer time. */
const SHANGHAI_MS = 8 * HOUR_MS;

/** Its UTC fields are those of a wall clock in Shanghai. */
export const wallClock = (time: number): Date => new Date(time + SHANGHAI_MS);
export const dayOf = (time: number): number => Math.floor((time + SHANGHAI_MS) / DAY_MS);
export const midnightOf = (time: number): number => dayOf(time) * DAY_MS - SHANGHAI_MS;
