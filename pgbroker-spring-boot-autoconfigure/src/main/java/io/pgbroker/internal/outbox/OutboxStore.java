package io.pgbroker.internal.outbox;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;

import io.pgbroker.OutboxAdmin.Batch;
import io.pgbroker.OutboxAdmin.ParkedMessage;
import io.pgbroker.OutboxAdmin.Status;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.Hints;
import org.jspecify.annotations.Nullable;

/**
 * Stores messages, and reports on and frees those that wait.
 */
public final class OutboxStore {

	private final Sql sql;

	public OutboxStore(Sql sql) {
		this.sql = sql;
	}

	public UUID send(Message message, Hints hints) {
		hints.add(Hints.Event.MESSAGE_SENT);
		this.sql.execute("SELECT pgbroker.outbox_send(?, ?, ?::bytea, ?::bytea, ?::json, ?)", message.id(),
				message.topic(), message.key(), message.value(),
				message.headers().isEmpty() ? null : Columns.JSON.writeValueAsString(message.headers()),
				message.tenant());
		return message.id();
	}

	public Status status(@Nullable String scope) {
		return this.sql.queryOne(
				"""
						SELECT pending, lag, (SELECT name FROM pgbroker.node WHERE id = node_id), problem,
						       (SELECT count(*) FROM (SELECT FROM pgbroker.outbox_parked
						                              WHERE error IS NOT NULL AND tenant = coalesce(?, tenant) LIMIT 1000) parked)
						FROM pgbroker.outbox_backlog(?), pgbroker.outbox_relay""",
				(row, index) -> new StatusRecord(row.getLong(1), Columns.seconds(row, 2), row.getLong(5),
						row.getString(3), (scope == null) ? row.getString(4) : null),
				scope, scope);
	}

	public List<ParkedMessage> parked(@Nullable String scope) {
		return this.sql.query("""
				SELECT message_id, topic, key, tenant, parked_at, error FROM pgbroker.outbox_parked
				WHERE error IS NOT NULL AND tenant = coalesce(?, tenant) ORDER BY id LIMIT 1000""", (row, index) -> {
			byte[] key = row.getBytes(3);
			return new ParkedMessageRecord(row.getObject(1, UUID.class), row.getString(2),
					(key != null) ? new String(key, StandardCharsets.UTF_8) : null, Columns.tenant(row, 4),
					Columns.instant(row, 5), row.getString(6));
		}, scope);
	}

	public List<Batch> batches() {
		return this.sql.query(
				"SELECT ended_at, size, acknowledged, note FROM pgbroker.outbox_batch ORDER BY ended_at DESC LIMIT 50",
				(row, index) -> new BatchRecord(Columns.instant(row, 1), row.getInt(2), row.getBoolean(3),
						row.getString(4)));
	}

	/**
	 * Return how many parked messages were retried or discarded.
	 * @param id {@code null} for all
	 */
	public long unpark(@Nullable UUID id, boolean discard, @Nullable String scope) {
		return this.sql.queryOne("SELECT pgbroker.outbox_unpark(?::uuid, ?, ?)", (row, index) -> row.getLong(1), id,
				discard, scope);
	}

}
