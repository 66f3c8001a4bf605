CREATE TABLE "point_setting" (
	"name" text PRIMARY KEY NOT NULL,
	"value" text NOT NULL
);
--> statement-breakpoint
ALTER TABLE "retry_alert"
	ADD COLUMN "troubles" jsonb DEFAULT '{}'::jsonb NOT NULL,
	ADD COLUMN "lease_end" timestamp with time zone DEFAULT 'epoch' NOT NULL;
--> statement-breakpoint
ALTER TABLE "retry_preview" ADD COLUMN "actor" text DEFAULT '' NOT NULL;
--> statement-breakpoint
-- 0.2's roles could send no alerts from here. They do not start without these rows.
DELETE FROM point_migration WHERE table_set = 'retry';
--> statement-breakpoint
INSERT INTO retry_alert (recipient, next_time, troubles)
SELECT recipient, 'epoch', jsonb_object_agg(kind, jsonb_build_object('open', open, 'keptUntil', 0,
	'since', round(extract(epoch FROM since) * 1000), 'toldTime', round(extract(epoch FROM told_time) * 1000)))
FROM trouble_notice GROUP BY recipient
ON CONFLICT (recipient) DO UPDATE SET troubles = excluded.troubles;
--> statement-breakpoint
-- Whoever may read failures may read the settings, and whoever may leave a heartbeat may record them.
DO $$
DECLARE
	held record;
BEGIN
	FOR held IN
		SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS holder
		FROM pg_class, aclexplode(relacl) WHERE grantee <> relowner
			AND (oid = 'role_heartbeat'::regclass OR oid = 'retry_message'::regclass AND privilege_type = 'SELECT')
	LOOP
		EXECUTE format('GRANT %s ON point_setting TO %s', held.privilege_type, held.holder);
	END LOOP;
END $$;
--> statement-breakpoint
-- These rows' targets have come, and no retry job has acted on that yet.
UPDATE retry_message SET status = 0, retried_times = 0, next_retry_time = least(next_retry_time, now()), lease = NULL, alert_no = NULL
WHERE req_id IN (SELECT req_id FROM retry_wake) AND status <= 2 AND receipt_time IS NULL AND content_hash IS NOT NULL
	AND reason NOT IN ('invalid', 'conflict', 'refused');
--> statement-breakpoint
DROP TABLE "queue_progress", "retry_wake", "trouble_notice";
