package io.pgbroker.chaos;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

import io.pgbroker.EnqueuedJob;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * The evidence of a run, in the schema {@code ledger}. Part of it is written in the
 * transactions that it vouches for. The rest is kept outside the database until the end.
 */
final class Ledger {

	private static final String TABLES = """
			CREATE SCHEMA ledger;
			CREATE TABLE ledger.enqueued (serial bigint NOT NULL, job_id bigint NOT NULL, type text NOT NULL);
			COMMENT ON TABLE ledger.enqueued IS 'Written in the transaction that enqueues the job.';
			CREATE TABLE ledger.effect (serial bigint NOT NULL);
			COMMENT ON TABLE ledger.effect IS 'Written by the transactional handler.';
			CREATE TABLE ledger.schedule (name text NOT NULL, first_at timestamptz NOT NULL);
			COMMENT ON TABLE ledger.schedule IS 'Written in the transaction that creates the schedule.';
			CREATE TABLE ledger.firing (name text NOT NULL, at timestamptz NOT NULL);
			COMMENT ON TABLE ledger.firing IS 'Written by the transactional handler of a firing.';
			CREATE TABLE ledger.flow (group_id bigint NOT NULL, ordered bigint, limited bigint, child bigint);
			COMMENT ON TABLE ledger.flow IS 'Written in the transaction that enqueues the workflow.';
			CREATE TABLE ledger.step (id bigint NOT NULL, type text NOT NULL, key text, began timestamptz, ended timestamptz);
			COMMENT ON TABLE ledger.step IS 'Written by the transactional handlers of a workflow.';
			CREATE TABLE ledger.durable (job_id bigint NOT NULL, rounds_left integer NOT NULL);
			COMMENT ON TABLE ledger.durable IS 'Written in the transactions that enqueue and signal a durable workflow.';
			CREATE TABLE ledger.signal (job_id bigint NOT NULL, serial bigint NOT NULL);
			COMMENT ON TABLE ledger.signal IS 'Written in the transaction that sends the signal.';
			CREATE TABLE ledger.durable_step (job_id bigint NOT NULL, name text NOT NULL, serial bigint);
			COMMENT ON TABLE ledger.durable_step IS 'Written by a transactional step, with the signal that was read before it.';
			CREATE TABLE ledger.durable_child (job_id bigint NOT NULL, child_id bigint NOT NULL);
			COMMENT ON TABLE ledger.durable_child IS 'Written by the transactional handler of a durable workflow''s child.';
			CREATE UNLOGGED TABLE ledger.acknowledged (serial bigint NOT NULL);
			COMMENT ON TABLE ledger.acknowledged IS 'Jobs whose producer saw the commit succeed.';
			CREATE UNLOGGED TABLE ledger.cancel (job_id bigint NOT NULL, answer boolean);
			COMMENT ON TABLE ledger.cancel IS 'What each cancel returned, or null if it threw.';
			CREATE UNLOGGED TABLE ledger.run (serial bigint NOT NULL, job_id bigint NOT NULL, event text NOT NULL);
			COMMENT ON TABLE ledger.run IS 'What handlers did, whether or not it committed.';
			CREATE UNLOGGED TABLE ledger.server_log (line text NOT NULL);
			COMMENT ON TABLE ledger.server_log IS 'The errors that PostgreSQL logged.';
			""";

	private final StringBuilder acknowledged = new StringBuilder();

	private final StringBuilder cancels = new StringBuilder();

	static void install(JdbcTemplate jdbc) {
		jdbc.execute(TABLES);
	}

	/**
	 * Enter jobs in the transaction that enqueued them.
	 */
	static void enter(JdbcTemplate jdbc, List<Task> tasks, List<EnqueuedJob> jobs) {
		jdbc.update("INSERT INTO ledger.enqueued SELECT * FROM unnest(?::bigint[], ?::bigint[], ?::text[])",
				tasks.stream().mapToLong(Task::serial).toArray(), jobs.stream().mapToLong(EnqueuedJob::id).toArray(),
				tasks.stream().map(Task::type).toArray(String[]::new));
	}

	synchronized void acknowledged(List<Task> tasks) {
		tasks.forEach((task) -> this.acknowledged.append(task.serial()).append('\n'));
	}

	synchronized void cancelled(long jobId, Boolean answer) {
		this.cancels.append(jobId).append('\t').append((answer != null) ? answer : "\\N").append('\n');
	}

	/**
	 * Bring what was kept outside into the database.
	 */
	synchronized void collect(Servers servers, RunLog runs) throws IOException, SQLException {
		try (Connection connection = DriverManager.getConnection(servers.primary().url())) {
			JdbcTemplate jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
			jdbc.execute("TRUNCATE ledger.acknowledged, ledger.cancel, ledger.run, ledger.server_log");
			CopyManager copy = connection.unwrap(PGConnection.class).getCopyAPI();
			copy.copyIn("COPY ledger.acknowledged FROM STDIN", new StringReader(this.acknowledged.toString()));
			copy.copyIn("COPY ledger.cancel FROM STDIN", new StringReader(this.cancels.toString()));
			for (Path file : runs.files()) {
				try (InputStream lines = Files.newInputStream(file)) {
					copy.copyIn("COPY ledger.run FROM STDIN", lines);
				}
			}
			for (PostgresServer server : servers.both()) {
				jdbc.update("INSERT INTO ledger.server_log SELECT unnest(?::text[])", (Object) errors(server.log()));
			}
			jdbc.execute("ANALYZE");
		}
	}

	private static String[] errors(Path log) throws IOException {
		if (!Files.exists(log)) {
			return new String[0];
		}
		try (Stream<String> lines = Files.lines(log, StandardCharsets.ISO_8859_1)) {
			return lines.filter((line) -> line.contains("ERROR:")).toArray(String[]::new);
		}
	}

}
