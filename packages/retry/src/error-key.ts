const PLAIN_TEXT = `CASE WHEN cause IS NULL THEN last_error COLLATE "C" END`;
const OF_CAUSE = `CASE WHEN cause IS NOT NULL THEN concat_ws(' ', cause ->> 'kind', cause ->> 'payMethod', cause ->> 'by',
  jsonb_path_query_array(cause, '$.fields[*].keyvalue() ? (@.key != "value").value')) COLLATE "C" END`;

/**
 * SQL for a short name of what a row's error has in common with others that the same fix would cure. A cause gives its
 * kind, and the pay method or the fields that it names. Plain text gives its words, less any that hold a digit: ids and figures.
 */
export const ERROR_KEY = `left(md5(concat_ws(' ', reason, regexp_replace(${PLAIN_TEXT}, '[^ ]*[0-9][^ ]*', '', 'g'), ${OF_CAUSE})), 12)`;

/** All that the key is made from. Grouped by these first, an outage's million rows need it worked out only once. */
export const ERROR_KEY_PARTS = `reason, ${PLAIN_TEXT}, ${OF_CAUSE}`;
