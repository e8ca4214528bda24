package io.pgbroker.internal.schema;

import java.util.Locale;

/**
 * Prints the SQL that installs or upgrades the schema, for Flyway or psql. It is this
 * jar's main class, and needs no other jar.
 */
public final class SchemaScript {

	/**
	 * The names that a schema can have.
	 */
	public static final String SCHEMA_NAME = "(?!pg_)[a-z_][a-z0-9_]{0,62}";

	private SchemaScript() {
	}

	public static void main(String[] args) {
		String schema = (args.length > 0) ? args[0].strip().toLowerCase(Locale.ROOT) : "pgbroker";
		String from = (args.length > 1) ? args[1].strip() : "0";
		int newest = SchemaVersion.CURRENT.version();
		if (args.length > 2 || !schema.matches(SCHEMA_NAME) || !from.matches("[0-9]{1,9}")
				|| Integer.parseInt(from) > newest) {
			System.err.println("The first argument is the schema's name: up to 63 letters, digits and underscores. "
					+ "The second, if any, is the version to upgrade from: 1 to " + newest + ".");
			System.exit(2);
		}
		System.out.print(MigrationScript.CURRENT.sql(schema, Integer.parseInt(from)));
	}

}
