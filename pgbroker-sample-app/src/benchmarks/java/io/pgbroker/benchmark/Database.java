package io.pgbroker.benchmark;

import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * A fresh database for one {@link Trial}, as the driver sees it. Closing drops it.
 */
final class Database implements AutoCloseable {

	private final String url;

	private final Runnable drop;

	private final Connection connection;

	private final JdbcClient jdbc;

	Database(String url, Runnable drop) throws SQLException {
		this.url = url;
		this.drop = drop;
		this.connection = connect();
		this.jdbc = JdbcClient.create(new SingleConnectionDataSource(this.connection, true));
		this.jdbc.sql("""
				create table business (
				    id     bigint generated always as identity primary key,
				    number integer not null,
				    email  text not null
				)""").update();
	}

	/**
	 * Return a URL that Node.js takes as it is, and JDBC behind {@code jdbc:}.
	 */
	String url() {
		return this.url;
	}

	/**
	 * Clear away the set-up's debts, so that the clock starts on the same terms for all.
	 */
	void settle() {
		this.jdbc.sql("vacuum analyze").update();
		checkpoint();
	}

	void checkpoint() {
		this.jdbc.sql("checkpoint").update();
	}

	/**
	 * Take the statistics of pgbroker's tables now, and keep autovacuum from changing
	 * them.
	 */
	void freezeStatistics() {
		this.jdbc.sql(
				"select oid::regclass::text from pg_class where relnamespace = 'pgbroker'::regnamespace and relkind = 'r'")
			.query(String.class)
			.list()
			.forEach((table) -> this.jdbc.sql("alter table " + table + " set (autovacuum_enabled = off)").update());
		settle();
	}

	void analyze() {
		this.jdbc.sql("analyze").update();
	}

	/**
	 * Keep every row that dies from now on, as a long report or a backup does.
	 * @return the connection that holds the snapshot until it is closed
	 */
	Connection holdSnapshot() throws SQLException {
		Connection holder = connect();
		holder.setAutoCommit(false);
		holder.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
		try (Statement statement = holder.createStatement()) {
			statement.execute("select count(*) from business");
		}
		return holder;
	}

	void update(String sql, Object... parameters) {
		this.jdbc.sql(sql).params(parameters).update();
	}

	long walPosition() {
		return this.jdbc.sql("select pg_current_wal_insert_lsn() - '0/0'").query(Long.class).single();
	}

	boolean hasRows(String from) {
		return this.jdbc.sql("select exists (select from " + from + ")").query(Boolean.class).single();
	}

	long count(String from) {
		return this.jdbc.sql("select count(*) from " + from).query(Long.class).single();
	}

	double number(String query) {
		return this.jdbc.sql(query).query(Double.class).single();
	}

	int port() {
		return URI.create(this.url).getPort();
	}

	String name() {
		return URI.create(this.url).getPath().substring(1);
	}

	/**
	 * Return the URL of this database behind another port of this machine.
	 */
	String urlThrough(int port) {
		return this.url.replace(":" + port() + "/", ":" + port + "/") + "&sslmode=disable";
	}

	private Connection connect() throws SQLException {
		return DriverManager.getConnection("jdbc:" + this.url);
	}

	@Override
	public void close() throws SQLException {
		this.connection.close();
		this.drop.run();
	}

}
