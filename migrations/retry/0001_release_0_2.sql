CREATE TABLE "role_heartbeat" (
	"process" uuid NOT NULL,
	"role" text NOT NULL,
	"start_time" timestamp (3) with time zone NOT NULL,
	"seen_time" timestamp (3) with time zone NOT NULL,
	"settings" jsonb NOT NULL,
	"report" jsonb NOT NULL,
	CONSTRAINT "role_heartbeat_pkey" PRIMARY KEY("process","role")
);
--> statement-breakpoint
CREATE TABLE "trouble_notice" (
	"recipient" text NOT NULL,
	"kind" text NOT NULL,
	"open" boolean NOT NULL,
	"since" timestamp (3) with time zone NOT NULL,
	"told_time" timestamp (3) with time zone NOT NULL,
	"lease_end" timestamp (3) with time zone,
	CONSTRAINT "trouble_notice_pkey" PRIMARY KEY("recipient","kind")
);
--> statement-breakpoint
CREATE TABLE "message_copy" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "message_copy_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"messages" "bytea"[] NOT NULL,
	"req_ids" text[] NOT NULL,
	"message_times" timestamp with time zone[] NOT NULL,
	"exchange" text,
	"routing_key" text,
	"create_time" timestamp with time zone DEFAULT now() NOT NULL,
	"receipt_time" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "queue_progress" (
	"reader" text PRIMARY KEY NOT NULL,
	"queue" text NOT NULL,
	"clear_through" timestamp with time zone NOT NULL,
	"readers" integer NOT NULL,
	"update_time" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "retry_recovery" (
	"alert_no" bigint PRIMARY KEY NOT NULL,
	"events" integer NOT NULL,
	"req_ids" text[] NOT NULL,
	"create_time" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "retry_wake" (
	"req_id" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "retry_action" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "retry_action_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"kind" text NOT NULL,
	"actor" text NOT NULL,
	"note" text,
	"undoes" bigint,
	"create_time" timestamp with time zone NOT NULL,
	CONSTRAINT "retry_action_create_time_unique" UNIQUE("create_time")
);
--> statement-breakpoint
CREATE TABLE "retry_action_row" (
	"action_id" bigint NOT NULL,
	"row_id" bigint NOT NULL,
	"left_alone" boolean NOT NULL,
	"replacement_id" bigint,
	"req_id" text,
	"status" smallint,
	"reason" text,
	"last_error" text,
	"cause" jsonb,
	"update_time" timestamp with time zone,
	CONSTRAINT "retry_action_row_pkey" PRIMARY KEY("action_id","row_id")
);
--> statement-breakpoint
CREATE TABLE "retry_preview" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "retry_preview_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"selection" text NOT NULL,
	"row_ids" bigint[] NOT NULL,
	"versions" integer[] NOT NULL,
	"create_time" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "retry_message" ADD COLUMN "receipt_time" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "retry_message" ADD COLUMN "cause" jsonb;--> statement-breakpoint
ALTER TABLE "retry_message" DROP CONSTRAINT "retry_message_status";--> statement-breakpoint
DROP INDEX "retry_message_closed";--> statement-breakpoint
ALTER TABLE "retry_alert" DROP COLUMN "outage_reported_time";--> statement-breakpoint
ALTER TABLE "retry_message" ADD CONSTRAINT "retry_message_status" CHECK (status BETWEEN 0 AND 4);--> statement-breakpoint
ALTER TABLE "message_copy" ADD COLUMN "actor" text;--> statement-breakpoint
ALTER TABLE "retry_message" ADD COLUMN "actor" text;--> statement-breakpoint
CREATE INDEX "message_copy_unreceipted" ON "message_copy" USING btree ("create_time") WHERE receipt_time IS NULL;--> statement-breakpoint
CREATE INDEX "message_copy_time" ON "message_copy" USING btree ("create_time");--> statement-breakpoint
CREATE INDEX "retry_message_unreceipted" ON "retry_message" USING btree ("update_time") WHERE status = 1 AND receipt_time IS NULL;--> statement-breakpoint
CREATE INDEX "retry_action_undoes" ON "retry_action" USING btree ("undoes") WHERE undoes IS NOT NULL;--> statement-breakpoint
CREATE INDEX "retry_action_row_of_row" ON "retry_action_row" USING btree ("row_id","action_id");--> statement-breakpoint
CREATE INDEX "retry_action_row_replacement" ON "retry_action_row" USING btree ("replacement_id") WHERE replacement_id IS NOT NULL;--> statement-breakpoint
CREATE INDEX "retry_message_closed" ON "retry_message" USING btree ("status","update_time") WHERE status IN (1, 3, 4);--> statement-breakpoint

-- From here on, written by hand.

-- 0.1's retry job could send no alerts from here, and knows no copies. It does not start without this row.
DELETE FROM point_migration WHERE table_set = 'retry';
--> statement-breakpoint
-- The new tables do part of retry_message's work, so whoever may use that table may use these in the same way.
DO $$
DECLARE
	held record;
BEGIN
	FOR held IN
		SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS holder
		FROM pg_class, aclexplode(relacl) WHERE oid = 'retry_message'::regclass AND grantee <> relowner
	LOOP
		EXECUTE format('GRANT %s ON message_copy, queue_progress, retry_recovery, retry_wake TO %s', held.privilege_type, held.holder);
	END LOOP;
END $$;
--> statement-breakpoint
-- 0.1 kept only the last action on each row. Rows that share a handled_time were one action.
INSERT INTO retry_action (kind, actor, create_time)
SELECT min(handled_action), coalesce(min(handled_by), ''), handled_time FROM retry_message
WHERE handled_time IS NOT NULL AND handled_action IN ('replay', 'discard') GROUP BY handled_time ORDER BY handled_time;
--> statement-breakpoint
INSERT INTO retry_action_row (action_id, row_id, left_alone, req_id, reason, last_error)
SELECT action.id, row.id, false, req_id, reason, last_error
FROM retry_message AS row JOIN retry_action AS action ON action.create_time = row.handled_time;
--> statement-breakpoint
CREATE FUNCTION retry_action_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END
$$;
--> statement-breakpoint
CREATE TRIGGER retry_action_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON retry_action
FOR EACH STATEMENT EXECUTE FUNCTION retry_action_refuse();
--> statement-breakpoint
CREATE TRIGGER retry_action_row_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON retry_action_row
FOR EACH STATEMENT EXECUTE FUNCTION retry_action_refuse();
--> statement-breakpoint
-- Whoever could read failures, or replay and discard them, still can. A service that only inserts rows gets nothing.
DO $$
DECLARE
	held record;
BEGIN
	FOR held IN
		SELECT CASE privilege_type WHEN 'SELECT' THEN 'SELECT' ELSE 'INSERT, UPDATE, DELETE' END AS privileges,
			CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS holder
		FROM pg_class, aclexplode(relacl)
		WHERE oid = 'retry_message'::regclass AND grantee <> relowner AND privilege_type IN ('SELECT', 'UPDATE')
	LOOP
		EXECUTE format('GRANT %s ON retry_action, retry_action_row, retry_preview TO %s', held.privileges, held.holder);
	END LOOP;
END $$;
