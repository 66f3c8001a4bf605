/**
 * A statement that takes a lock for which all batches queue, with no lock timeout: the statement's own limit still holds.
 * A lock timeout makes the intake search the batch for the event that met the lock, and wait less at each step. A wait in
 * this queue is no event's doing, so under load that search would go on until every event had a transaction of its own.
 */
export function inTurn(takeLock: string): string {
  return `SELECT set_config('lock_timeout', '0', true), ${takeLock}, set_config('lock_timeout', before, true)
    FROM current_setting('lock_timeout') AS before`;
}
