import type { ReceivedMail, Stall, Trouble } from "./evidence.js";
import type { Problem } from "./verdict.js";

/** What a subject says when the trouble has lasted, and when it is over. */
const SUBJECTS: Record<Trouble, { begun: RegExp; over: RegExp }> = {
  // With a standby in DATABASE_URL, a primary that is down and one that is read-only can look alike.
  postgres: {
    begun: /PostgreSQL (is unavailable|takes no writes)/,
    over: /PostgreSQL (is back|takes writes again)/,
  },
  rabbit: { begun: /RabbitMQ is unreachable/, over: /RabbitMQ is back/ },
  alarm: { begun: /RabbitMQ blocks sends/, over: /RabbitMQ no longer blocks sends/ },
  redis: { begun: /A role is not ready/, over: /A role is ready again/ },
  mysql: { begun: /A service's outbox is in trouble/, over: /A service's outbox works again/ },
};

export function wasTold(
  mails: ReceivedMail[],
  trouble: Trouble,
  news: "begun" | "over",
  from: number,
  until = Infinity,
): boolean {
  return mails.some(
    ({ subject, time }) => time >= from && time <= until && SUBJECTS[trouble][news].test(subject),
  );
}

/** The last that on-call heard of this trouble is that it had begun. */
export function isOpen(mails: ReceivedMail[], trouble: Trouble): boolean {
  const { begun, over } = SUBJECTS[trouble];
  return begun.test(
    mails.findLast(({ subject }) => begun.test(subject) || over.test(subject))?.subject ?? "",
  );
}

/** Each stall has a mail while it lasts, and an all-clear before the next of its kind. */
export function checkStalls(stalls: Stall[], mails: ReceivedMail[]): Problem[] {
  return stalls
    .flatMap(({ trouble, began, ended }) => {
      const next = stalls.find((other) => other.trouble === trouble && other.began > began);
      const stall = `the ${trouble} stall of ${new Date(began).toISOString()}`;
      if (!wasTold(mails, trouble, "begun", began, ended)) return `no mail told of ${stall}`;
      return wasTold(mails, trouble, "over", ended, next?.began) ? [] : `no all-clear followed ${stall}`;
    })
    .map((detail) => ({ kind: "unreported", detail }));
}
