package io.pgbroker.schema;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Set;

import javax.sql.DataSource;

import org.postgresql.PGConnection;

import io.pgbroker.InvalidSetupException;

/**
 * Makes sure at start-up that the database and the schema are fit for this release. On an
 * up-to-date schema that takes only reads, and Liquibase is never loaded.
 */
public final class SchemaInstaller {

	private static final int OLDEST_POSTGRESQL = 13;

	private static final Set<String> ENCODINGS = Set.of("UTF8", "SQL_ASCII");

	private final DataSource dataSource;

	private final String schema;

	public SchemaInstaller(DataSource dataSource, String schema) {
		this.dataSource = dataSource;
		this.schema = schema;
	}

	public void install(MigrationMode mode) {
		try {
			checkDatabase();
			if (mode == MigrationMode.NONE) {
				return;
			}
			InstalledSchema installed = InstalledSchema.read(this.dataSource, this.schema);
			if (mode == MigrationMode.MIGRATE && installed.version() < SchemaCheck.VERSION) {
				new Migration(this.dataSource, this.schema).run();
				installed = InstalledSchema.read(this.dataSource, this.schema);
			}
			SchemaCheck.check(this.schema, installed);
		}
		catch (SQLException ex) {
			throw new InvalidSetupException(
					"pgbroker could not prepare schema '" + this.schema + "': " + ex.getMessage(),
					"Check that the database is reachable, and that its user may use the schema. To install it, "
							+ "the user needs CREATE on the database, or on a schema of that name.",
					ex);
		}
	}

	private void checkDatabase() throws SQLException {
		try (OwnTransaction transaction = new OwnTransaction(this.dataSource)) {
			Connection connection = transaction.connection();
			DatabaseMetaData database = connection.getMetaData();
			if (!connection.isWrapperFor(PGConnection.class)
					|| database.getDatabaseMajorVersion() < OLDEST_POSTGRESQL) {
				throw new InvalidSetupException(
						"pgbroker needs PostgreSQL " + OLDEST_POSTGRESQL + " or later, but its DataSource leads to "
								+ database.getDatabaseProductName() + " " + database.getDatabaseProductVersion() + ".",
						"Point spring.datasource.url at PostgreSQL, or mark the right DataSource bean with "
								+ "@PgBrokerDataSource.");
			}
			String encoding = connection.unwrap(PGConnection.class).getParameterStatus("server_encoding");
			if (encoding != null && !ENCODINGS.contains(encoding)) {
				throw new InvalidSetupException(
						"The database's encoding is " + encoding + ", which cannot store every key and error text.",
						"Use a database that was created with ENCODING 'UTF8'.");
			}
		}
	}

}
