package io.pgbroker.internal.schema;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/**
 * Puts the SQL files together into the one statement that installs or upgrades the
 * schema, by filling in {@code migration/script.sql}. Every route runs this statement,
 * and it decides by itself what the database needs.
 *
 * @param target the schema that the files describe
 * @param files gives the text of a file by its name
 */
record MigrationScript(SchemaVersion target, UnaryOperator<String> files) {

	static final MigrationScript CURRENT = new MigrationScript(SchemaVersion.CURRENT, SchemaFiles::read);

	private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{([a-z][a-z_/. ]*)}}");

	private static final Pattern TABLE = Pattern.compile("^CREATE (?:UNLOGGED )?TABLE pgbroker\\.(\\w+)",
			Pattern.MULTILINE);

	private static final Pattern FUNCTION_HEADER = Pattern.compile(
			"^ *CREATE (?:OR REPLACE )?FUNCTION pgbroker\\.(\\w+)(\\(.*?)\\sLANGUAGE\\s",
			Pattern.MULTILINE | Pattern.DOTALL);

	/**
	 * Return the statement.
	 * @param fromVersion the oldest version that it is to upgrade, or 0 if it is to
	 * install too
	 */
	String sql(String schema, int fromVersion) {
		return fill(this.files.apply("migration/script.sql"), fromVersion).replace("pgbroker.", '"' + schema + "\".");
	}

	private String fill(String template, int fromVersion) {
		return PLACEHOLDER.matcher(template)
			.replaceAll((found) -> Matcher.quoteReplacement(fill(value(found.group(1), fromVersion), fromVersion)));
	}

	private String value(String placeholder, int fromVersion) {
		return switch (placeholder) {
			case "version" -> String.valueOf(this.target.version());
			case "compatible since" -> String.valueOf(this.target.compatibleSince());
			case "revision" -> String.valueOf(this.target.revision());
			case "from version" -> String.valueOf(fromVersion);
			case "tables" -> (fromVersion == 0) ? section("tables") : "";
			case "upgrades" -> upgrades(fromVersion);
			case "functions", "settings" -> section(placeholder);
			case "table names" -> tableNames();
			case "function headers" -> functionHeaders();
			default -> titled(placeholder);
		};
	}

	private String section(String name) {
		return SchemaFiles.section(name).stream().map(this::titled).collect(Collectors.joining());
	}

	private String titled(String file) {
		return "\n-- " + file + "\n\n" + this.files.apply(file);
	}

	private String upgrades(int fromVersion) {
		return IntStream.rangeClosed(Math.max(fromVersion, 1) + 1, this.target.version())
			.mapToObj((version) -> "IF installed_version < " + version + " THEN\n"
					+ titled("upgrade/" + version + ".sql") + "\nEND IF;\n")
			.collect(Collectors.joining());
	}

	/**
	 * Without the migration's own tables, which only the owner may change.
	 */
	private String tableNames() {
		Stream<String> features = SchemaFiles.section("tables").stream().filter((it) -> !it.startsWith("migration/"));
		return features.flatMap((file) -> TABLE.matcher(this.files.apply(file)).results())
			.map((table) -> "'" + table.group(1) + "'")
			.sorted()
			.collect(Collectors.joining(", "));
	}

	/**
	 * Return a JSON object that has, for each name, a hash of the arguments and result of
	 * each function of that name. PostgreSQL cannot replace a function if those change.
	 */
	private String functionHeaders() {
		Map<String, List<String>> hashes = FUNCTION_HEADER.matcher(section("functions"))
			.results()
			.collect(Collectors.groupingBy((function) -> function.group(1), TreeMap::new,
					Collectors.mapping(MigrationScript::quotedHash, Collectors.toList())));
		return hashes.entrySet()
			.stream()
			.map((it) -> "\n        \"" + it.getKey() + "\": " + it.getValue())
			.collect(Collectors.joining(",", "{", "}"));
	}

	private static String quotedHash(MatchResult function) {
		CRC32 hash = new CRC32();
		hash.update(function.group(2).replaceAll("\\s", "").getBytes(StandardCharsets.UTF_8));
		return "\"%08x\"".formatted(hash.getValue());
	}

}
