CREATE TABLE "point_early_event" (
	"awaited" text COLLATE "C" NOT NULL,
	"user_id" text COLLATE "C" NOT NULL,
	"req_id" text COLLATE "C" NOT NULL,
	CONSTRAINT "point_early_event_pkey" PRIMARY KEY("awaited","user_id","req_id")
);
--> statement-breakpoint
CREATE TABLE "point_take_back" (
	"seq" bigint NOT NULL,
	"last_seq" bigint NOT NULL,
	"user_id" text COLLATE "C" NOT NULL,
	"unclaimed" jsonb,
	"claims" jsonb NOT NULL,
	CONSTRAINT "point_take_back_pkey" PRIMARY KEY("user_id","seq")
);
--> statement-breakpoint
CREATE TABLE "point_withheld" (
	"seq" bigint NOT NULL,
	"until" timestamp (3) with time zone NOT NULL,
	"points" integer NOT NULL,
	"lapsed" boolean NOT NULL,
	"user_id" text COLLATE "C" NOT NULL,
	"kind" text NOT NULL,
	"req_id" text COLLATE "C" NOT NULL,
	"order_no" text COLLATE "C",
	"draws" jsonb NOT NULL,
	CONSTRAINT "point_withheld_pkey" PRIMARY KEY("user_id","seq","until")
);
--> statement-breakpoint
CREATE TABLE "point_day" (
	"day" date PRIMARY KEY NOT NULL,
	"ends_at" timestamp (3) with time zone NOT NULL,
	"closing" bigint
);
--> statement-breakpoint
CREATE TABLE "point_day_total" (
	"points" bigint NOT NULL,
	"day" date NOT NULL,
	"grouped_by" text NOT NULL,
	"key" text COLLATE "C" NOT NULL,
	"movement" text NOT NULL,
	CONSTRAINT "point_day_total_pkey" PRIMARY KEY("grouped_by","day","key","movement")
);
--> statement-breakpoint
CREATE TABLE "point_rule_total" (
	"rule" text COLLATE "C" NOT NULL,
	"part" uuid NOT NULL,
	"points" bigint NOT NULL,
	CONSTRAINT "point_rule_total_pkey" PRIMARY KEY("rule","part")
);
--> statement-breakpoint
CREATE TABLE "point_expiry_notice" (
	"unsent_since" timestamp (3) with time zone,
	"leased_until" timestamp (3) with time zone,
	"day" date NOT NULL,
	"user_id" text COLLATE "C" NOT NULL,
	CONSTRAINT "point_expiry_notice_pkey" PRIMARY KEY("day","user_id")
);
--> statement-breakpoint
CREATE TABLE "point_feed" (
	"sole" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"exchange" text NOT NULL,
	"swept_to" timestamp (3) with time zone DEFAULT 'epoch' NOT NULL,
	"swept_user" text COLLATE "C" DEFAULT '' NOT NULL,
	CONSTRAINT "point_feed_one_row" CHECK (sole)
);
--> statement-breakpoint
CREATE TABLE "point_feed_batch" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "point_feed_batch_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"create_time" timestamp (3) with time zone NOT NULL,
	"leased_until" timestamp (3) with time zone,
	"size" integer NOT NULL,
	"user_ids" text[] NOT NULL,
	"seqs" bigint[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "point_statement" (
	"user_id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"indexed_to" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "point_statement_line" (
	"time" timestamp (3) with time zone NOT NULL,
	"seq" bigint NOT NULL,
	"point" bigint NOT NULL,
	"user_id" text COLLATE "C" NOT NULL,
	CONSTRAINT "point_statement_line_pkey" PRIMARY KEY("user_id","time","seq")
);
--> statement-breakpoint
CREATE TABLE "point_statement_total" (
	"quarter_hour" timestamp (3) with time zone NOT NULL,
	"earned" bigint NOT NULL,
	"spent" bigint NOT NULL,
	"user_id" text COLLATE "C" NOT NULL,
	CONSTRAINT "point_statement_total_pkey" PRIMARY KEY("user_id","quarter_hour")
);
--> statement-breakpoint
ALTER TABLE "point_account" ADD COLUMN "marks" jsonb;--> statement-breakpoint
ALTER TABLE "point_lot" ADD COLUMN "waived" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "point_lot" ADD COLUMN "earned_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "scheduled_task" ADD COLUMN "sent_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "points_change_record" ADD COLUMN "held" bigint;--> statement-breakpoint
ALTER TABLE "points_change_record" ADD COLUMN "pending" bigint;--> statement-breakpoint
ALTER TABLE "points_change_record" ADD COLUMN "actor" text;--> statement-breakpoint
ALTER TABLE "scheduled_task" ADD COLUMN "actor" text;--> statement-breakpoint
ALTER TABLE "point_tally" ADD COLUMN "standing" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
CREATE INDEX "scheduled_task_due_timers" ON "scheduled_task" USING btree ("deliver_at") WHERE status = 'pending' AND type = 'TIMER';--> statement-breakpoint
CREATE INDEX "point_early_event_user" ON "point_early_event" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "point_take_back_latest" ON "point_take_back" USING btree ("user_id","last_seq");--> statement-breakpoint
CREATE INDEX "point_lot_expired" ON "point_lot" USING btree ("user_id","expires_at") WHERE expired > waived;--> statement-breakpoint
CREATE INDEX "scheduled_task_user_due" ON "scheduled_task" USING btree ("user_id","deliver_at") WHERE status = 'pending' AND user_id IS NOT NULL;--> statement-breakpoint
CREATE INDEX "point_withheld_user" ON "point_withheld" USING btree ("user_id","lapsed","until");--> statement-breakpoint
CREATE INDEX "point_withheld_due" ON "point_withheld" USING btree ("until","user_id") WHERE NOT lapsed;--> statement-breakpoint
CREATE INDEX "point_day_open" ON "point_day" USING btree ("day") WHERE closing IS NULL;--> statement-breakpoint
CREATE INDEX "points_change_record_time" ON "points_change_record" USING brin ("create_time" timestamptz_minmax_multi_ops) WITH (autosummarize=on,pages_per_range=256);--> statement-breakpoint
CREATE INDEX "point_expiry_notice_unsent" ON "point_expiry_notice" USING btree ("unsent_since") WHERE unsent_since IS NOT NULL;--> statement-breakpoint
CREATE INDEX "point_statement_line_direction" ON "point_statement_line" USING btree ("user_id",(point > 0),"time","seq") WHERE point <> 0;--> statement-breakpoint

-- From here on, written by hand.

-- 0.1 would write entries without the marks and totals below. Every batch of its reads this column, so a role that was
-- left running now commits nothing, and keeps what it holds unacknowledged.
ALTER TABLE "point_rules" RENAME COLUMN "source" TO "yaml";
--> statement-breakpoint
-- 0.1 does not start without these rows.
DELETE FROM point_migration WHERE table_set = 'ledger';
--> statement-breakpoint
-- A refused checkout's cause was an English sentence, and is now data.
UPDATE point_key SET detail = regexp_replace(detail,
  '^too few points: (\d+) needed, and the balance is (-?\d+)$', '{"kind":"too_few_points","needed":\1,"balance":\2}')
WHERE kind = 'refused';
--> statement-breakpoint
-- Where a refund of 0.1 left out points that had expired, note which: a later refund must not leave them out again.
WITH latest AS (
  SELECT DISTINCT ON (user_id, ref_seq) user_id, ref_seq, detail FROM points_change_record
  WHERE ref_seq IS NOT NULL ORDER BY user_id, ref_seq, seq DESC
), left_out AS (
  SELECT user_id, earn.seq, (refunded->>'points')::bigint - (refunded->>'posted')::bigint + coalesce(
           div(earn.point * (refunded->>'amount')::numeric, nullif((earn.terms::jsonb->>'amount')::numeric, 0)), 0) AS points
  FROM (SELECT user_id, ref_seq AS seq, detail->'refunded' AS refunded FROM latest WHERE detail ? 'expired') AS refund
  JOIN points_change_record AS earn USING (user_id, seq)
), shares AS (
  SELECT user_id, seq, expires_at, least(expired, left_out.points + expired
           - sum(expired) OVER (PARTITION BY user_id, seq ORDER BY expires_at)) AS waived
  FROM left_out JOIN point_lot USING (user_id, seq)
)
UPDATE point_lot AS lot SET waived = shares.waived FROM shares
WHERE (lot.user_id, lot.seq, lot.expires_at) = (shares.user_id, shares.seq, shares.expires_at) AND shares.waived > 0;
--> statement-breakpoint
-- 0.1 kept what a refund waits for only in its error: "user U has no earn or spend with reqId X yet".
INSERT INTO point_early_event (awaited, user_id, req_id)
SELECT CASE named[1] WHEN 'reqId' THEN E'reqId\n' ELSE E'order\n' || user_id || E'\n' END || named[2], user_id, req_id
FROM retry_message,
     regexp_match(substr(last_error, length(user_id) + 6), '^ has no earn or spend with (reqId|order) (.+) yet$') AS named
WHERE reason = 'waiting' AND named IS NOT NULL AND user_id IN (SELECT user_id FROM point_account)
  AND NOT EXISTS (SELECT FROM points_change_record AS entry WHERE entry.req_id = retry_message.req_id COLLATE "C")
ON CONFLICT DO NOTHING;
--> statement-breakpoint
UPDATE point_account AS account SET marks = found.marks FROM (
  SELECT user_id, jsonb_object_agg(name, value) AS marks FROM (
    SELECT user_id, 'expiredUntil' AS name, round(extract(epoch FROM max(expires_at)) * 1000)::bigint AS value
    FROM point_lot WHERE expired > 0 GROUP BY user_id
    UNION ALL
    SELECT user_id, 'nextDue', round(extract(epoch FROM min(deliver_at)) * 1000)::bigint
    FROM scheduled_task WHERE status = 'pending' GROUP BY user_id
    UNION ALL
    SELECT user_id, 'earlyEvents', count(*) FROM point_early_event GROUP BY user_id
  ) AS marks GROUP BY user_id
) AS found WHERE found.user_id = account.user_id;
--> statement-breakpoint
-- 0.1 left refunded points in its tallies. A refund took a proportion of the earn, from the points that expire soonest.
-- TIME_ZONE is not known here. Of the days on which the earn can have fallen, this takes one whose tally holds the
-- award, and of two such days the one in the default zone.
WITH taken AS (
  SELECT user_id, event_time, award->>'rule' AS rule, points AS awarded, least(points, greatest(total + points - sum(points) OVER (
           PARTITION BY user_id, seq ORDER BY (award->>'expiresAt')::bigint, place), 0)) AS points
  FROM (SELECT DISTINCT ON (user_id, ref_seq) user_id, ref_seq AS seq, detail->'refunded' AS refunded
        FROM points_change_record AS entry WHERE ref_seq IS NOT NULL AND detail->'refunded' ? 'posted'
        ORDER BY user_id, ref_seq, entry.seq DESC) AS refund
  JOIN points_change_record AS earn USING (user_id, seq),
       CAST((refunded->>'points')::bigint + coalesce(div(point * (refunded->>'amount')::numeric,
              nullif((terms::json->>'amount')::numeric, 0)), 0) AS bigint) AS total,
       jsonb_array_elements(detail->'awards') WITH ORDINALITY AS awards (award, place),
       CAST(award->>'points' AS bigint) AS points
), freed AS (
  SELECT user_id, day, jsonb_object_agg(rule, points) AS by_rule FROM (
    SELECT user_id, day, rule, sum(points) AS points FROM taken, LATERAL (
      SELECT day FROM point_tally AS tally, jsonb_array_elements(tally.awarded) AS pair
      WHERE tally.user_id = taken.user_id AND pair->>0 = taken.rule AND (pair->>1)::bigint >= taken.awarded
        AND day BETWEEN (event_time AT TIME ZONE 'UTC' - interval '12 hours')::date
                    AND (event_time AT TIME ZONE 'UTC' + interval '14 hours')::date
      ORDER BY day = (event_time AT TIME ZONE 'UTC' + interval '8 hours')::date DESC, day LIMIT 1) AS found
    WHERE points > 0 GROUP BY 1, 2, 3) AS sums GROUP BY 1, 2
)
UPDATE point_tally AS tally SET awarded = (
  SELECT jsonb_agg(jsonb_build_array(pair->>0, (pair->>1)::bigint - coalesce((by_rule->>(pair->>0))::bigint, 0)))
  FROM jsonb_array_elements(tally.awarded) AS pair)
FROM freed WHERE (tally.user_id, tally.day) = (freed.user_id, freed.day);
--> statement-breakpoint
INSERT INTO point_rule_total (rule, part, points)
SELECT pair->>0, gen_random_uuid(), sum((pair->>1)::bigint) FROM point_tally, jsonb_array_elements(awarded) AS pair GROUP BY 1;
--> statement-breakpoint
-- The earns that have not been refunded in full. Only their sum over all days is ever read, so they share one day.
INSERT INTO point_tally (user_id, day, awarded, standing)
SELECT user_id, '1970-01-01', '[]', jsonb_agg(jsonb_build_array(type, earns)) FROM (
  SELECT user_id, type, count(*) AS earns FROM points_change_record AS earn
  LEFT JOIN (SELECT DISTINCT ON (user_id, ref_seq) user_id, ref_seq AS seq, detail->'refunded' AS refunded
             FROM points_change_record AS entry WHERE ref_seq IS NOT NULL AND type = 'REFUND'
             ORDER BY user_id, ref_seq, entry.seq DESC) AS refund USING (user_id, seq)
  WHERE type IN ('RECHARGE', 'CHARGING', 'INVITE', 'VERIFY')
    AND (round(nullif((refunded->>'amount')::numeric, 0), 6) >= round((terms::json->>'amount')::numeric, 6)
         OR nullif((refunded->>'points')::bigint, 0) >= point) IS NOT TRUE
  GROUP BY 1, 2) AS counts GROUP BY user_id
ON CONFLICT (user_id, day) DO UPDATE SET standing = excluded.standing;--> statement-breakpoint
-- Lets a statement that is sent together with its COMMIT say that the transaction must run again.
CREATE FUNCTION point_lost_race(why text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  RAISE serialization_failure USING MESSAGE = why;
END $$;
