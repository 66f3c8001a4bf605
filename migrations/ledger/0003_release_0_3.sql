-- All at once, so that a deadlock with a role that was left running comes before the long work. Every batch begins with the first.
LOCK TABLE "point_account", "points_change_record", "point_rules", "point_expiry_notice", "point_feed", "point_lot", "point_take_back",
	"point_tally", "point_withheld", "point_statement", "point_statement_line", "point_statement_total";
--> statement-breakpoint
-- A state is compact already, and is rewritten by every event. Compressing it, or moving it out of its row, only costs.
ALTER TABLE "point_account" SET (toast_tuple_target = 8160);
--> statement-breakpoint
CREATE TABLE "point_account_page" (
	"list" smallint NOT NULL,
	"user_id" text COLLATE "C" NOT NULL,
	"first_key" bigint[] NOT NULL,
	"page" "bytea" NOT NULL,
	CONSTRAINT "point_account_page_pkey" PRIMARY KEY("user_id","list","first_key")
) WITH (toast_tuple_target = 8160);
--> statement-breakpoint
CREATE TABLE "point_expiry_watch" (
	"expires_at" timestamp (3) with time zone NOT NULL,
	"user_id" text COLLATE "C" PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "point_adjust_reservation" (
	"id" uuid PRIMARY KEY NOT NULL,
	"day" date NOT NULL,
	"points" integer NOT NULL,
	"principal" text COLLATE "C" NOT NULL,
	"req_digest" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "point_erasure" (
	"create_time" timestamp (3) with time zone NOT NULL,
	"user_id" text COLLATE "C" NOT NULL,
	"actor" text NOT NULL
);
--> statement-breakpoint
ALTER TABLE "point_account"
	ADD COLUMN "due_at" timestamp (3) with time zone,
	ADD COLUMN "state" "bytea" DEFAULT '' NOT NULL,
	ADD COLUMN "upgrade_difference" jsonb;
--> statement-breakpoint
ALTER TABLE "point_expiry_notice"
	ADD COLUMN "told" bigint;
--> statement-breakpoint
ALTER TABLE "points_change_record"
	ADD COLUMN "judgement" text;
--> statement-breakpoint
ALTER TABLE "point_rules"
	ADD COLUMN "corrects" "tstzrange",
	ADD COLUMN "user_id" text COLLATE "C",
	ADD COLUMN "note" text;
--> statement-breakpoint
-- in code: upgrade accounts
--> statement-breakpoint
DO $$ BEGIN
  IF EXISTS (SELECT FROM point_account WHERE state = '') THEN
    RAISE EXCEPTION 'the accounts have not been upgraded: only `points migrate` can apply this migration';
  END IF;
END $$;
--> statement-breakpoint
CREATE INDEX "point_expiry_watch_due" ON "point_expiry_watch" USING btree ("expires_at");
--> statement-breakpoint
CREATE INDEX "point_account_due" ON "point_account" USING btree ("due_at","user_id") WHERE due_at IS NOT NULL;
--> statement-breakpoint
CREATE INDEX "points_change_record_stride" ON "points_change_record" USING btree ("create_time","user_id") WHERE seq % 250 = 0;
--> statement-breakpoint
CREATE INDEX "point_adjust_reservation_day" ON "point_adjust_reservation" USING btree ("principal","day");
--> statement-breakpoint
CREATE INDEX "points_change_record_staff" ON "points_change_record" USING btree ("create_time","actor","type","point") WHERE type IN ('ADJUST', 'FREEZE', 'UNFREEZE', 'CLOSE');
--> statement-breakpoint
CREATE INDEX "point_erasure_user" ON "point_erasure" USING btree ("user_id");
--> statement-breakpoint
-- Every batch of 0.2's reads these two, so a role that was left running commits nothing, and keeps what it holds unacknowledged.
ALTER TABLE "point_account" DROP COLUMN "expiring", DROP COLUMN "marks";
--> statement-breakpoint
DROP TABLE "point_lot", "point_take_back", "point_tally", "point_withheld";
--> statement-breakpoint
-- 0.2 does not start without these rows.
DELETE FROM point_migration WHERE table_set = 'ledger';
--> statement-breakpoint
-- The sweep for expiry notices now goes by accounts, and starts again. 0.2 did not keep what a notice said, so its are final.
UPDATE point_feed SET swept_to = 'epoch', swept_user = '';
--> statement-breakpoint
UPDATE point_expiry_notice SET told = 9007199254740991 WHERE unsent_since IS NULL;
--> statement-breakpoint
-- A ledger that has applied events may find its own older consumers on its queue, and must not take them for strangers.
INSERT INTO point_setting SELECT 'any queue', 'read'
WHERE EXISTS (SELECT FROM points_change_record WHERE type <> 'IMPORT' AND NOT coalesce(detail ? 'imported', false));
--> statement-breakpoint
-- Imported orders are now lines of the statement, so its index fills again.
TRUNCATE "point_statement", "point_statement_line", "point_statement_total";
--> statement-breakpoint
-- Nothing in a day that is closed already has a category.
INSERT INTO point_day_total (day, grouped_by, key, movement, points)
SELECT day, 'category', '', movement, sum(points) FROM point_day_total WHERE grouped_by = 'type' GROUP BY day, movement;
--> statement-breakpoint
-- For `points erase`. To disable a trigger instead would lock its table against every other user's events.
-- With a search path of their own, the functions cannot be misled by what a caller has defined.
CREATE OR REPLACE FUNCTION points_change_record_refuse() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF TG_OP = 'UPDATE' AND current_setting('points.erasing', true) = 'on'
    AND (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = TG_RELID) THEN RETURN NULL; END IF;
  RAISE EXCEPTION 'points_change_record is append-only: correct a balance with a new event';
END
$$;
--> statement-breakpoint
CREATE OR REPLACE FUNCTION retry_action_refuse() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF TG_OP = 'UPDATE' AND current_setting('points.erasing', true) = 'on'
    AND (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = TG_RELID) THEN RETURN NULL; END IF;
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END
$$;
--> statement-breakpoint
CREATE TRIGGER point_erasure_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON point_erasure
FOR EACH STATEMENT EXECUTE FUNCTION retry_action_refuse();
