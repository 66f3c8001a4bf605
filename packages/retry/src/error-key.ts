/**
 * SQL for what a row's error has in common with others that the same fix would cure. A cause gives its kind, and the
 * pay method or the fields that it names. Plain text gives its words, less any that hold a digit: ids and figures.
 */
export const ERROR_PATTERN = `concat_ws(' ', reason, CASE
  WHEN cause IS NULL THEN regexp_replace(last_error, '[^ ]*[0-9][^ ]*', '', 'g')
  ELSE concat_ws(' ', cause ->> 'kind', cause ->> 'payMethod', cause ->> 'by',
                 jsonb_path_query_array(cause, '$.fields[*].keyvalue() ? (@.key != "value").value')) END) COLLATE "C"`;

/** Its short name. The digest costs more than the pattern, so rows are grouped by the pattern. */
export const ERROR_KEY = `left(md5(${ERROR_PATTERN}), 12)`;
