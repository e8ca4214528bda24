package io.pgbroker.internal.cluster;

import java.util.List;

import io.pgbroker.internal.jdbc.Sql;

/**
 * {@code LISTEN} and {@code NOTIFY} on one schema's channel.
 */
final class NotificationStore {

	private static final int MAX_IDENTIFIER_LENGTH = 63;

	private final Sql sql;

	private final String channel;

	NotificationStore(Sql sql, String schema) {
		String channel = "pgbroker_" + schema;
		this.sql = sql;
		this.channel = channel.substring(0, Math.min(channel.length(), MAX_IDENTIFIER_LENGTH));
	}

	void listen() {
		this.sql.execute("LISTEN " + this.channel);
	}

	void send(List<String> messages) {
		this.sql.execute("SELECT pg_catalog.pg_notify(?, pg_catalog.unnest(?::text[]))", this.channel,
				messages.toArray(String[]::new));
	}

}
