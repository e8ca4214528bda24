package io.pgbroker.internal.schema;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import javax.sql.DataSource;

import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * The released schema. {@code changelog.zip} holds the released jar's changelog and SQL
 * files, zipped so that no search and replace reaches them.
 */
final class Version1Schema {

	/**
	 * Finds those files, and not today's.
	 */
	static final ClassLoader FILES = new URLClassLoader(
			new URL[] { Version1Schema.class.getResource("/io/pgbroker/schema/version-1/changelog.zip") }, null);

	private Version1Schema() {
	}

	/**
	 * Run the script that the released jar prints.
	 */
	static void install(DataSource owner, String schema) throws IOException {
		StringBuilder script = new StringBuilder();
		Matcher files = Pattern.compile("path: ([^,]+),").matcher(read("changelog.yaml"));
		while (files.find()) {
			script.append(read(files.group(1))).append('\n');
		}
		new JdbcTemplate(owner).execute(script.toString().replace("pgbroker.", '"' + schema + "\"."));
	}

	private static String read(String name) throws IOException {
		return new ClassPathResource("io/pgbroker/schema/" + name, FILES).getContentAsString(StandardCharsets.UTF_8);
	}

}
