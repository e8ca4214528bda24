package io.pgbroker.schema;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Map;

import javax.sql.DataSource;

import io.pgbroker.InvalidSetupException;
import liquibase.UpdateSummaryEnum;
import liquibase.database.Database;
import liquibase.database.jvm.JdbcConnection;
import liquibase.exception.DatabaseException;
import liquibase.exception.LiquibaseException;
import liquibase.integration.spring.SpringLiquibase;
import liquibase.resource.ResourceAccessor;
import liquibase.ui.UIServiceEnum;

import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * Runs the changelog in one transaction, under an advisory lock. A node that is killed
 * half-way leaves nothing behind, not even Liquibase's lock row, and the next one starts
 * afresh.
 */
final class Migration {

	/**
	 * Liquibase 4 keeps its state in statics.
	 */
	private static final Object JVM_LOCK = new Object();

	private final DataSource dataSource;

	private final String schema;

	Migration(DataSource dataSource, String schema) {
		this.dataSource = dataSource;
		this.schema = schema;
	}

	void run() throws SQLException {
		synchronized (JVM_LOCK) {
			try (OwnTransaction transaction = new OwnTransaction(this.dataSource)) {
				migrate(transaction.connection());
				transaction.connection().commit();
			}
			catch (LiquibaseException | DataAccessException ex) {
				throw new SQLException(NestedExceptionUtils.getMostSpecificCause(ex).getMessage(), ex);
			}
		}
	}

	private void migrate(Connection connection) throws LiquibaseException {
		DataSource session = new SingleConnectionDataSource(connection, true);
		JdbcTemplate jdbc = new JdbcTemplate(session);
		lock(jdbc, this.schema);
		if (isDone(jdbc)) {
			return;
		}
		String searchPath = jdbc.queryForObject("SHOW search_path", String.class);
		createSchema(jdbc);
		liquibase(session).afterPropertiesSet();
		// Liquibase sets it for the session, which a pooler would hand to someone else.
		jdbc.queryForList("SELECT set_config('search_path', ?, false)", searchPath);
	}

	/**
	 * The time-out ends the transaction of a node that freezes while it holds the lock.
	 */
	static void lock(JdbcTemplate jdbc, String schema) {
		jdbc.execute("""
				SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
				SET LOCAL idle_in_transaction_session_timeout = '1min'""");
		jdbc.queryForList("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", "pgbroker migration " + schema);
	}

	/**
	 * Liquibase must not be asked: it remembers "up to date" by URL, for every schema.
	 */
	private boolean isDone(JdbcTemplate jdbc) {
		String table = '"' + this.schema + "\".schema_version";
		return jdbc.queryForObject("SELECT to_regclass(?)::text", String.class, table) != null
				&& !jdbc.queryForList("SELECT FROM " + table + " WHERE version >= ?", SchemaCheck.VERSION).isEmpty();
	}

	private void createSchema(JdbcTemplate jdbc) {
		// IF NOT EXISTS would need the privilege to create one even so.
		if (jdbc.queryForList("SELECT FROM pg_catalog.pg_namespace WHERE nspname = ?", this.schema).isEmpty()) {
			String before = jdbc.queryForObject("SELECT current_schema()", String.class);
			jdbc.execute("CREATE SCHEMA \"" + this.schema + '"');
			if (before != null && !before.equals(jdbc.queryForObject("SELECT current_schema()", String.class))) {
				throw new InvalidSetupException(
						"Creating schema '" + this.schema
								+ "' would make it the application's default schema in place of '" + before
								+ "', since it comes first on the search_path, as a schema with the user's name does.",
						"Set pgbroker.schema to another name.");
			}
		}
	}

	private SpringLiquibase liquibase(DataSource session) {

		SpringLiquibase liquibase = new SpringLiquibase() {

			@Override
			protected Database createDatabase(Connection connection, ResourceAccessor resources)
					throws DatabaseException {
				Database database = super.createDatabase(connection, resources);
				database.setConnection(new UncommittedConnection(connection));
				return database;
			}

		};
		liquibase.setDataSource(session);
		liquibase.setResourceLoader(new DefaultResourceLoader(Migration.class.getClassLoader()));
		liquibase.setChangeLog("classpath:io/pgbroker/schema/changelog.yaml");
		liquibase.setChangeLogParameters(Map.of("pgbrokerSchema", this.schema));
		liquibase.setLiquibaseSchema(this.schema);
		liquibase.setDatabaseChangeLogTable("pgbroker_changelog");
		liquibase.setDatabaseChangeLogLockTable("pgbroker_changelog_lock");
		liquibase.setAnalyticsEnabled(false);
		liquibase.setShowSummary(UpdateSummaryEnum.OFF);
		liquibase.setUiService(UIServiceEnum.LOGGER);
		return liquibase;
	}

	/**
	 * Turns Liquibase's commits into savepoints.
	 */
	private static final class UncommittedConnection extends JdbcConnection {

		private Savepoint lastCommit;

		UncommittedConnection(Connection connection) throws DatabaseException {
			super(connection);
			this.lastCommit = setSavepoint();
		}

		@Override
		public void commit() throws DatabaseException {
			this.lastCommit = setSavepoint();
		}

		@Override
		public void rollback() throws DatabaseException {
			rollback(this.lastCommit);
		}

	}

}
