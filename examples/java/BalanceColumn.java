import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.sql.DataSource;

/**
 * Keeps {@code charge_user.point} in step with the ledger, from the change feed. Show that column, but let the ledger
 * decide what can be spent. The table needs one more: {@code point_seq bigint NOT NULL DEFAULT 0}. To begin, listen, and
 * then give {@code apply} each line of {@code points export balances --json}. It needs Gson and RabbitMQ's client.
 * A restore of the ledger renumbers its entries. So stop listening, empty the queue, set every {@code point_seq} to 0,
 * and begin again.
 */
public final class BalanceColumn {
    private static final Logger LOG = Logger.getLogger(BalanceColumn.class.getName());
    private static final int PREFETCH = 100;

    private final DataSource database;

    public BalanceColumn(DataSource database) {
        this.database = database;
    }

    /** @param exchange the ledger's AMQP_CHANGES_EXCHANGE */
    public void listen(Channel channel, String exchange, String queue) throws IOException {
        channel.exchangeDeclare(exchange, "topic", true);
        channel.queueDeclare(queue, true, false, false, null);
        channel.queueBind(queue, exchange, "entry.*");
        channel.basicQos(PREFETCH);
        channel.basicConsume(queue, false, (tag, message) -> take(channel, message), tag -> LOG.severe(queue + " is gone"));
    }

    /** Messages can come twice and out of order, so only a later entry than the row's may change it. */
    public void apply(String json) throws SQLException {
        JsonObject entry = JsonParser.parseString(json).getAsJsonObject();
        long userId;
        try {
            // Given as text, MySQL would compare it as a double, which cannot tell long ids apart.
            userId = Long.parseLong(entry.get("userId").getAsString());
        } catch (NumberFormatException notInThisTable) {
            return;
        }
        long seq = entry.get("seq").getAsLong();
        try (Connection db = database.getConnection();
                PreparedStatement update = db.prepareStatement(
                        "UPDATE charge_user SET point = ?, point_seq = ? WHERE id = ? AND point_seq < ?")) {
            db.setAutoCommit(true);
            update.setLong(1, entry.get("balance").getAsLong());
            update.setLong(2, seq);
            update.setLong(3, userId);
            update.setLong(4, seq);
            update.executeUpdate();
        }
    }

    private void take(Channel channel, Delivery message) throws IOException {
        long tag = message.getEnvelope().getDeliveryTag();
        try {
            apply(new String(message.getBody(), StandardCharsets.UTF_8));
            channel.basicAck(tag, false);
        } catch (SQLException e) {
            LOG.log(Level.WARNING, "the balance will be written again in a second", e);
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            channel.basicNack(tag, false, true);
        }
    }
}
