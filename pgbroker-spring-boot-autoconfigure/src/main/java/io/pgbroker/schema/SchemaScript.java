package io.pgbroker.schema;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Prints the changelog as one SQL script, for Flyway or psql. It is this jar's main
 * class, and needs no other jar.
 */
public final class SchemaScript {

	/**
	 * The names that a schema can have.
	 */
	public static final String SCHEMA_NAME = "(?!pg_)[a-z_][a-z0-9_]{0,62}";

	private static final Pattern FILE = Pattern.compile("path: ([^,]+),");

	private SchemaScript() {
	}

	public static void main(String[] args) {
		String schema = (args.length > 0) ? args[0].strip().toLowerCase(Locale.ROOT) : "pgbroker";
		if (args.length > 1 || !schema.matches(SCHEMA_NAME)) {
			System.err.println("The one argument is the schema's name: up to 63 letters, digits and underscores.");
			System.exit(2);
		}
		System.out.print(of(schema));
	}

	static String of(String schema) {
		return FILE.matcher(resource("changelog.yaml"))
			.results()
			.map((file) -> resource(file.group(1)))
			.collect(Collectors.joining("\n"))
			.replace("pgbroker.", '"' + schema + "\".");
	}

	static String resource(String name) {
		try (InputStream stream = Objects.requireNonNull(SchemaScript.class.getResourceAsStream(name), name)) {
			return new String(stream.readAllBytes(), StandardCharsets.UTF_8);
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

}
