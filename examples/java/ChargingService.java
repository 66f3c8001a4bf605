import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.Reader;
import java.math.BigDecimal;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import javax.sql.DataSource;

/**
 * Pays for a charge with points as far as they go, at one point for 0.01. The rest is paid in money, and earns. Every
 * step can be done again, so after a crash call {@code recover}, and then repeat whatever was under way. It works on
 * MySQL and PostgreSQL, and needs Gson.
 */
public final class ChargingService {
    /** The status is reserving, charging, settled, refunded or abandoned. Times are epoch milliseconds. */
    public static final String TABLE = "CREATE TABLE charge (order_no varchar(64) PRIMARY KEY,"
            + " user_id bigint NOT NULL, station_id varchar(64) NOT NULL, status varchar(16) NOT NULL,"
            + " started_at bigint NOT NULL, settled_at bigint, held int, points int)";

    /** More than any charge costs. */
    private static final int MOST_POINTS = 50_000;
    private static final long LONGEST_CHARGE_MS = 12 * 3_600_000;
    private static final int TIMEOUT_MS = 15_000;

    private final DataSource database;
    private final PointsOutbox outbox;
    private final URI events;
    private final String token;

    public ChargingService(DataSource database, PointsOutbox outbox, String apiUrl, String token) {
        this.database = database;
        this.outbox = outbox;
        this.events = URI.create(apiUrl + "/v1/events");
        this.token = token;
    }

    /** How many points are reserved. Empty if this order is over or has been given up: start a new one. */
    public OptionalInt plugIn(String orderNo, long userId, String stationId) throws SQLException, IOException {
        // The row comes before the hold, so that recover finds every hold that may exist.
        try (Connection db = database.getConnection()) {
            db.setAutoCommit(true);
            update(db, "INSERT INTO charge (order_no, user_id, station_id, status, started_at)"
                    + " VALUES (?, ?, ?, 'reserving', ?)", orderNo, userId, stationId, System.currentTimeMillis());
        } catch (SQLException e) {
            boolean isRepeat = e.getSQLState() != null && e.getSQLState().startsWith("23");
            if (!isRepeat) throw e;
        }
        Integer held = hold(withCharge(orderNo, (db, charge) -> charge));
        return withCharge(orderNo, (db, charge) -> {
            if (!charge.is("reserving") && !charge.is("charging")) return OptionalInt.empty();
            update(db, "UPDATE charge SET status = 'charging', held = ? WHERE order_no = ?", held, orderNo);
            return OptionalInt.of(held == null ? 0 : held);
        });
    }

    /** How many fen of the price the points have paid. The bill and its two events commit together. */
    public int unplug(String orderNo, int priceInFen, BigDecimal kwh, String payMethod) throws SQLException {
        return withCharge(orderNo, (db, charge) -> {
            if (charge.is("settled") || charge.is("refunded")) return charge.points;
            if (!charge.is("charging")) throw new IllegalStateException("no charge " + orderNo + " is under way");
            long now = System.currentTimeMillis();
            // With no hold there is nothing to capture, and after the deadline the ledger has freed the points itself.
            boolean isHeld = charge.held != null && now < charge.deadline;
            int points = isHeld ? Math.min(charge.held, priceInFen) : 0;
            update(db, "UPDATE charge SET status = 'settled', settled_at = ?, points = ? WHERE order_no = ?",
                    now, points, orderNo);
            if (isHeld) {
                JsonObject capture = charge.event("CAPTURE", now);
                capture.addProperty("refReqId", "HOLD:" + orderNo);
                capture.addProperty("point", points);
                outbox.send(db, capture.toString());
            }
            if (points < priceInFen) {
                JsonObject earn = charge.event("CHARGING", now);
                earn.addProperty("amount", BigDecimal.valueOf(priceInFen - points, 2));
                earn.addProperty("kwh", kwh);
                earn.addProperty("payMethod", payMethod);
                earn.addProperty("stationId", charge.stationId);
                outbox.send(db, earn.toString());
            }
            return points;
        });
    }

    /** One event gives back the points that were spent, and takes back those that were earned. */
    public void refund(String orderNo) throws SQLException {
        withCharge(orderNo, (db, charge) -> {
            if (charge.is("refunded")) return null;
            if (!charge.is("settled")) throw new IllegalStateException("charge " + orderNo + " is not settled");
            update(db, "UPDATE charge SET status = 'refunded' WHERE order_no = ?", orderNo);
            // It undoes what happened before it, and the clock that settled the charge may be ahead of this one.
            JsonObject refund = charge.event("REFUND", Math.max(System.currentTimeMillis(), charge.settledAt));
            refund.addProperty("all", true);
            outbox.send(db, refund.toString());
            return null;
        });
    }

    /** Gives up charges that never started. A RELEASE is right whether its hold has arrived, will, or never does. */
    public void recover(long olderThanMs) throws SQLException {
        List<String> orders = new ArrayList<>();
        try (Connection db = database.getConnection();
                PreparedStatement select = prepare(db,
                        "SELECT order_no FROM charge WHERE status = 'reserving' AND started_at <= ?",
                        System.currentTimeMillis() - olderThanMs);
                ResultSet rows = select.executeQuery()) {
            while (rows.next()) orders.add(rows.getString(1));
        }
        for (String orderNo : orders) {
            withCharge(orderNo, (db, charge) -> {
                if (!charge.is("reserving")) return null;
                update(db, "UPDATE charge SET status = 'abandoned' WHERE order_no = ?", orderNo);
                JsonObject release = charge.event("RELEASE", System.currentTimeMillis());
                release.addProperty("refReqId", "HOLD:" + orderNo);
                outbox.send(db, release.toString());
                return null;
            });
        }
    }

    /** Over HTTP, because the charge needs the answer now. Asking again gives the first answer. Null if no hold is open. */
    private Integer hold(Charge charge) throws IOException {
        JsonObject hold = charge.event("HOLD", System.currentTimeMillis());
        hold.addProperty("point", MOST_POINTS);
        hold.addProperty("upTo", true);
        hold.addProperty("releaseAt", charge.deadline);
        hold.addProperty("stationId", charge.stationId);

        HttpURLConnection http = (HttpURLConnection) events.toURL().openConnection();
        http.setConnectTimeout(TIMEOUT_MS);
        http.setReadTimeout(TIMEOUT_MS);
        http.setRequestProperty("Authorization", "Bearer " + token);
        http.setRequestProperty("Content-Type", "application/json");
        http.setDoOutput(true);
        try (OutputStream body = http.getOutputStream()) {
            body.write(hold.toString().getBytes(StandardCharsets.UTF_8));
        }
        // The account is frozen or closed, or the hold has been released already, or is past its deadline.
        if (http.getResponseCode() == 422) return null;
        try (Reader body = new InputStreamReader(http.getInputStream(), StandardCharsets.UTF_8)) {
            JsonObject answer = JsonParser.parseReader(body).getAsJsonObject();
            return answer.has("ended") ? null : Math.abs(answer.get("point").getAsInt());
        }
    }

    private interface Step<T> {
        T run(Connection db, Charge charge) throws SQLException;
    }

    /** One transaction, with the charge's row locked. */
    private <T> T withCharge(String orderNo, Step<T> step) throws SQLException {
        try (Connection db = database.getConnection()) {
            db.setAutoCommit(false);
            try (PreparedStatement select = prepare(db, "SELECT * FROM charge WHERE order_no = ? FOR UPDATE", orderNo);
                    ResultSet row = select.executeQuery()) {
                if (!row.next()) throw new IllegalStateException("there is no charge " + orderNo);
                T result = step.run(db, new Charge(row));
                db.commit();
                return result;
            } catch (SQLException | RuntimeException e) {
                db.rollback();
                throw e;
            }
        }
    }

    private static void update(Connection db, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = prepare(db, sql, values)) {
            statement.executeUpdate();
        }
    }

    private static PreparedStatement prepare(Connection db, String sql, Object... values) throws SQLException {
        PreparedStatement statement = db.prepareStatement(sql);
        for (int i = 0; i < values.length; i++) statement.setObject(i + 1, values[i]);
        return statement;
    }

    private static final class Charge {
        final String orderNo, stationId, status;
        final long userId, deadline, settledAt;
        final Integer held;
        final int points;

        Charge(ResultSet row) throws SQLException {
            orderNo = row.getString("order_no");
            stationId = row.getString("station_id");
            status = row.getString("status");
            userId = row.getLong("user_id");
            deadline = row.getLong("started_at") + LONGEST_CHARGE_MS;
            settledAt = row.getLong("settled_at");
            held = row.getObject("held", Integer.class);
            points = row.getInt("points");
        }

        boolean is(String status) {
            return this.status.equals(status);
        }

        /** A charge has at most one event of each type, so that makes its reqId. */
        JsonObject event(String type, long occurredAt) {
            JsonObject event = new JsonObject();
            event.addProperty("type", type);
            event.addProperty("reqId", type + ":" + orderNo);
            event.addProperty("userId", userId);
            event.addProperty("orderNo", orderNo);
            event.addProperty("occurredAt", occurredAt);
            return event;
        }
    }
}
