import com.rabbitmq.client.ConnectionFactory;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.OptionalInt;
import javax.sql.DataSource;
import org.mariadb.jdbc.MariaDbDataSource;
import org.postgresql.ds.PGSimpleDataSource;

/** Pays, earns and refunds by the examples, and watches the balance column. Arguments: a JDBC URL, and a user with 1,000 points. */
public final class Payments {
    private static final long PATIENCE_MS = 60_000;

    private static DataSource database;
    private static long user;

    public static void main(String[] args) throws Exception {
        database = dataSource(args[0] + "?user=" + System.getenv("DB_USER") + "&password=" + System.getenv("DB_PASSWORD"));
        user = Long.parseLong(args[1]);
        try (Connection db = database.getConnection(); Statement sql = db.createStatement()) {
            sql.execute(ChargingService.TABLE);
            sql.execute("CREATE TABLE charge_user (id bigint PRIMARY KEY, point bigint, point_seq bigint NOT NULL DEFAULT 0)");
            sql.execute("INSERT INTO charge_user (id, point) VALUES (" + user + ", 0), (" + (user + 1) + ", 7)");
        }
        ConnectionFactory broker = new ConnectionFactory();
        broker.setUri(System.getenv("AMQP_URL"));
        try (com.rabbitmq.client.Connection link = broker.newConnection()) {
            BalanceColumn column = new BalanceColumn(database);
            column.listen(link.createChannel(), System.getenv("AMQP_CHANGES_EXCHANGE"), "balances." + user);
            String[] exported = System.getenv("BALANCES").split("\n");
            for (String line : exported) column.apply(line);
            awaitBalance(1_000, 1);
            pay();
            for (String stale : exported) column.apply(stale);
            awaitBalance(180, 9);
            chargeWhileFrozen();
            expect(7L, number("SELECT point FROM charge_user WHERE id <> " + user));
        }
    }

    private static void pay() throws Exception {
        String api = System.getenv("API_URL");
        ChargingService charges = new ChargingService(database, new PointsOutbox(), api, System.getenv("API_TOKEN"));
        String dear = "dear-" + user, cheap = "cheap-" + user, lost = "lost-" + user;

        // Each step is done twice, as after a crash.
        for (int i = 0; i < 2; i++) expect(OptionalInt.of(1_000), charges.plugIn(dear, user, "S7"));
        awaitBalance(0, 2);
        for (int i = 0; i < 2; i++) expect(1_000, charges.unplug(dear, 5_850, new BigDecimal("41.2"), "WECHAT"));
        awaitBalance(48, 4);
        for (int i = 0; i < 2; i++) charges.refund(dear);
        awaitBalance(1_000, 6);

        expect(OptionalInt.of(1_000), charges.plugIn(cheap, user, "S7"));
        expect(820, charges.unplug(cheap, 820, BigDecimal.ONE, "WECHAT"));
        awaitBalance(180, 8);

        try {
            new ChargingService(database, new PointsOutbox(), api, "wrong").plugIn(lost, user, "S7");
            throw new AssertionError("a charge started although its hold failed");
        } catch (IOException expected) {
            charges.recover(0);
        }
        awaitBalance(180, 9);
        expect(OptionalInt.empty(), charges.plugIn(lost, user, "S7"));
    }

    private static void chargeWhileFrozen() throws Exception {
        PointsOutbox outbox = new PointsOutbox();
        try (Connection db = database.getConnection()) {
            db.setAutoCommit(false);
            outbox.send(db, "{\"type\":\"FREEZE\",\"reqId\":\"freeze-" + user + "\",\"userId\":" + user + ",\"note\":\"fraud\"}");
            db.commit();
        }
        awaitBalance(180, 10);
        ChargingService charges = new ChargingService(database, outbox, System.getenv("API_URL"), System.getenv("API_TOKEN"));
        expect(OptionalInt.of(0), charges.plugIn("frozen-" + user, user, "S7"));
        expect(0, charges.unplug("frozen-" + user, 2_000, BigDecimal.ONE, "WECHAT"));
        awaitBalance(200, 11);
        expect(0L, number("SELECT count(*) FROM retry_message WHERE content LIKE '%CAPTURE:frozen%'"));
    }

    private static DataSource dataSource(String url) throws SQLException {
        if (url.startsWith("jdbc:mariadb")) return new MariaDbDataSource(url);
        PGSimpleDataSource postgres = new PGSimpleDataSource();
        postgres.setURL(url);
        return postgres;
    }

    private static void awaitBalance(long balance, long seq) throws Exception {
        String ofUser = " FROM charge_user WHERE id = " + user;
        long deadline = System.currentTimeMillis() + PATIENCE_MS;
        while (number("SELECT point_seq" + ofUser) < seq && System.currentTimeMillis() < deadline) Thread.sleep(50);
        expect(seq, number("SELECT point_seq" + ofUser));
        expect(balance, number("SELECT point" + ofUser));
    }

    private static long number(String select) throws SQLException {
        try (Connection db = database.getConnection();
                Statement sql = db.createStatement();
                ResultSet row = sql.executeQuery(select)) {
            row.next();
            return row.getLong(1);
        }
    }

    private static void expect(Object right, Object found) {
        if (!right.equals(found)) throw new AssertionError("expected " + right + ", and found " + found);
    }
}
