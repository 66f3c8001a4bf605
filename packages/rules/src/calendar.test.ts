import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { Calendar } from "./calendar.js";

test.each([
  ["the clocks change at half past", "Australia/Lord_Howe", "2027-10-02T14:00Z"],
  ["the wait ends in an hour that is skipped", "Australia/Adelaide", "2027-09-02T15:00Z"],
  ["the 31st begins at half past", "Asia/Kolkata", "2027-01-30T17:00Z"],
])("what is remembered by the hour is exact when %s", (_, zone, start) => {
  const calendar = new Calendar(zone);
  for (let minutes = 0; minutes < 200; minutes += 7) {
    const at = DateTime.fromISO(start, { zone }).plus({ minutes, seconds: 1 });
    expect(calendar.localTime(at.toMillis()).clock).toBe(at.toFormat("HH:mm"));
    expect(calendar.after(at.toMillis(), { count: 1, unit: "months" })).toBe(
      at.plus({ months: 1 }).toMillis(),
    );
  }
});
