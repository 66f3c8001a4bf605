-- Hands a ledger's balances and reqIds back to an older system on MySQL: see docs/taking-over.md.
-- Run it while neither system consumes, in the folder that holds the three exports. Until one does, it is safe to run again.
SET @add = 1, @deduct = 2, @zone = '+08:00';
SET SESSION sql_mode = 'STRICT_ALL_TABLES';

-- LOAD DATA LOCAL cuts a value to fit and only warns, so it fills plain text, and the strict INSERTs convert.
CREATE TEMPORARY TABLE balance_line (line longtext) CHARACTER SET utf8mb4;
CREATE TEMPORARY TABLE entry_line (line longtext) CHARACTER SET utf8mb4;
CREATE TEMPORARY TABLE delayed_line (line longtext) CHARACTER SET utf8mb4;
LOAD DATA LOCAL INFILE 'balances.jsonl' INTO TABLE balance_line CHARACTER SET utf8mb4 FIELDS ESCAPED BY '';
LOAD DATA LOCAL INFILE 'entries.jsonl' INTO TABLE entry_line CHARACTER SET utf8mb4 FIELDS ESCAPED BY '';
LOAD DATA LOCAL INFILE 'delayed.jsonl' INTO TABLE delayed_line CHARACTER SET utf8mb4 FIELDS ESCAPED BY '';

-- The older system has no delays, so this stops while a delayed event would be left behind.
CREATE TEMPORARY TABLE left_behind (events int, CONSTRAINT delayed_events_would_be_lost CHECK (events = 0));
INSERT INTO left_behind SELECT COUNT(*) FROM delayed_line;

-- The older system has one figure for a user, so held and pending points become usable.
-- The key refuses two ids that are one number, such as 7 and 007.
CREATE TEMPORARY TABLE ledger_user (PRIMARY KEY (id)) SELECT id, point FROM charge_user LIMIT 0;
INSERT INTO ledger_user
SELECT JSON_VALUE(line, '$.userId'),
       JSON_VALUE(line, '$.balance') + JSON_VALUE(line, '$.held') + JSON_VALUE(line, '$.pending')
FROM balance_line;

-- With these reqIds it knows a repeat of what only the ledger applied. An IMPORT came from it.
CREATE TEMPORARY TABLE ledger_record SELECT user_id, point, type, create_time, req_id FROM points_change_record LIMIT 0;
INSERT INTO ledger_record
SELECT JSON_VALUE(line, '$.userId'),
       ABS(JSON_VALUE(line, '$.change')),
       IF(JSON_VALUE(line, '$.change') < 0, @deduct, @add),
       CONVERT_TZ(REPLACE(LEFT(JSON_VALUE(line, '$.time'), 19), 'T', ' '), '+00:00', @zone),
       COALESCE(JSON_VALUE(line, '$.reqId'), CONCAT('ledger:', JSON_VALUE(line, '$.userId'), ':', JSON_VALUE(line, '$.seq')))
FROM entry_line
WHERE JSON_VALUE(line, '$.type') NOT IN ('IMPORT', 'MATURE');

START TRANSACTION;
INSERT INTO charge_user (id, point) SELECT id, point FROM ledger_user ON DUPLICATE KEY UPDATE point = ledger_user.point;
INSERT INTO points_change_record (user_id, point, type, create_time, req_id)
SELECT * FROM ledger_record
WHERE NOT EXISTS (SELECT 1 FROM points_change_record AS known WHERE known.req_id = ledger_record.req_id);
COMMIT;
