package io.pgbroker.internal.schema;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;

import io.pgbroker.fixture.TestDatabase;

import static org.awaitility.Awaitility.await;

/**
 * An event trigger that notes each DDL command of a database, and can hold a migration
 * half-way.
 */
record DdlLog(TestDatabase database) {

	static DdlLog of(TestDatabase database) {
		database.jdbc()
			.execute(
					"""
							CREATE TABLE public.ddl (tag text, object text);
							CREATE FUNCTION public.note_ddl() RETURNS event_trigger LANGUAGE plpgsql SET lock_timeout = 0 AS $$
							BEGIN
							    INSERT INTO public.ddl VALUES (TG_TAG, (SELECT min(object_identity) FROM pg_event_trigger_ddl_commands()));
							    IF EXISTS (SELECT FROM public.ddl WHERE object = 'pgbroker.lease') THEN
							        PERFORM pg_advisory_xact_lock_shared(1);
							    END IF;
							END $$;
							CREATE EVENT TRIGGER note_ddl ON ddl_command_end EXECUTE FUNCTION public.note_ddl()""");
		return new DdlLog(database);
	}

	long count() {
		return this.database.count("ddl");
	}

	long installations() {
		return this.database.count("ddl WHERE tag = 'CREATE TABLE' AND object = 'pgbroker.job'");
	}

	/**
	 * Hold migrations half-way until the returned connection is closed.
	 */
	Connection holdMigrations() throws SQLException {
		Connection connection = this.database.dataSource().getConnection();
		try (Statement statement = connection.createStatement()) {
			statement.execute("SELECT pg_advisory_lock(1)");
		}
		return connection;
	}

	void awaitSessionsWaitingForLocks(int count) {
		await().atMost(Duration.ofMinutes(2))
			.until(() -> this.database
				.count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'") == count);
	}

}
