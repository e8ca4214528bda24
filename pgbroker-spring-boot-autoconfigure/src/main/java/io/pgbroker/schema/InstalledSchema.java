package io.pgbroker.schema;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.Map;

import javax.sql.DataSource;

/**
 * What is in the database.
 *
 * @param version 0 if the schema is not installed
 * @param compatibleSince the oldest version whose nodes can use it
 * @param definitions of its tables, columns, keys, functions and policies, by name
 */
record InstalledSchema(int version, int compatibleSince, Map<String, String> definitions) {

	/**
	 * Read it in one read-only transaction.
	 */
	static InstalledSchema read(DataSource dataSource, String schema) throws SQLException {
		try (OwnTransaction transaction = new OwnTransaction(dataSource);
				Statement statement = transaction.connection().createStatement()) {
			statement.execute("""
					SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
					SET LOCAL search_path = pg_catalog""");
			Map<String, String> definitions = definitions(transaction.connection(), schema);
			if (!definitions.containsKey("column schema_version.compatible_since")) {
				return new InstalledSchema(0, 0, definitions);
			}
			try (ResultSet row = statement
				.executeQuery("SELECT max(version), max(compatible_since) FROM \"" + schema + "\".schema_version")) {
				row.next();
				return new InstalledSchema(row.getInt(1), row.getInt(2), definitions);
			}
		}
	}

	private static Map<String, String> definitions(Connection connection, String schema) throws SQLException {
		Map<String, String> definitions = new LinkedHashMap<>();
		try (PreparedStatement statement = connection.prepareStatement(SchemaScript.resource("describe.sql"))) {
			statement.setString(1, schema);
			statement.setString(2, schema);
			try (ResultSet rows = statement.executeQuery()) {
				while (rows.next()) {
					definitions.put(rows.getString(1), rows.getString(2));
				}
			}
		}
		return definitions;
	}

}
