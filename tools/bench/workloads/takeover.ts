// The files that an older system's export would be, with lines in the order in which a table gives them.

const FIRST_ORDER = Date.UTC(2025, 0, 1);
const YEAR_MS = 365 * 86_400_000;

export interface Size {
  users: number;
  orders: number;
}

function userId(index: number): string {
  return String(10_000_000 + index);
}

/** Order numbers rise with time, and the user of each is anybody. */
function order(index: number, { users, orders }: Size): string {
  const user = (Math.imul(index, 2_654_435_761) >>> 0) % users;
  const time = new Date(FIRST_ORDER + (index / orders) * YEAR_MS)
    .toISOString()
    .slice(0, 19)
    .replace("T", " ");
  return `CHARGING,${userId(user)},CD${2_025_000_000_000 + index},${10 + (index % 90)}.50,WECHAT,${time}`;
}

const ORDER_COLUMNS = "type,userId,orderNo,amount,payMethod,occurredAt";

/** Balances, then paid orders. Every user has points with a date, and every other user has a second date. */
export function* takeover(size: Size): Generator<string> {
  yield `${ORDER_COLUMNS},point,balance,expiresAt`;
  for (let user = 0; user < size.users; user++) {
    yield `,${userId(user)},,,,,,${100 + (user % 900)},2098/${1 + (user % 12)}/28`;
    if (user % 2 === 0) yield `,${userId(user)},,,,,,50,2099/12/31`;
  }
  for (let index = 0; index < size.orders; index++) yield `${order(index, size)},${10 + (index % 90)},,`;
}

/** The latest orders, and after them `missing` that the ledger has never seen. */
export function* latestOrders(size: Size, lines: number, missing: number): Generator<string> {
  yield ORDER_COLUMNS;
  const end = size.orders + missing;
  for (let index = end - lines; index < end; index++) yield order(index, size);
}

/** As many lines of history as there are orders, each with a reqId and a title. */
export function* history(size: Size): Generator<string> {
  yield "type,userId,reqId,point,occurredAt,statementTitle";
  for (let index = 0; index < size.orders; index++) {
    const [, user, orderNo, , , time] = order(index, size).split(",");
    yield `${index % 5 === 0 ? "DEDUCT" : "ADD"},${user},R-${orderNo},${10 + (index % 90)},${time},每日签到`;
  }
}
