package io.pgbroker.chaos;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * A primary, and a spare that takes its place in a failover.
 */
final class Servers implements AutoCloseable {

	private final List<PostgresServer> both;

	private int primary;

	Servers(Path directory) {
		this.both = List.of(new PostgresServer(directory, "postgres-a"), new PostgresServer(directory, "postgres-b"));
	}

	List<PostgresServer> both() {
		return this.both;
	}

	PostgresServer primary() {
		return this.both.get(this.primary);
	}

	private PostgresServer spare() {
		return this.both.get(1 - this.primary);
	}

	/**
	 * Return a multi-host URL that finds the primary.
	 */
	String url() {
		return PostgresServer.primaryUrl(this.both.get(0).port(), this.both.get(1).port());
	}

	/**
	 * Restart the primary with a cold copy of it as its synchronous standby.
	 */
	void addStandby() throws IOException {
		primary().stop();
		spare().copyAsStandbyOf(primary());
		spare().start("primary_conninfo=host=127.0.0.1 user=postgres port=" + primary().port());
		primary().start("synchronous_standby_names=*");
		Waits.until("the standby is synchronous",
				() -> !primary().jdbc()
					.queryForList("SELECT FROM pg_stat_replication WHERE sync_state = 'sync'")
					.isEmpty());
	}

	/**
	 * Destroy the primary, and promote its standby.
	 */
	void failOver() throws IOException {
		primary().close();
		this.primary = 1 - this.primary;
		if (!primary().jdbc().queryForObject("SELECT pg_promote()", Boolean.class)) {
			throw new IllegalStateException("The standby was not promoted. See " + primary().log());
		}
	}

	@Override
	public void close() throws IOException {
		try {
			primary().close();
		}
		finally {
			spare().close();
		}
	}

}
