package io.pgbroker.internal.schema;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;

/**
 * The files under {@code io/pgbroker/schema} on the class path.
 */
final class SchemaFiles {

	private SchemaFiles() {
	}

	/**
	 * Return the names in one section of {@code files.txt}.
	 */
	static List<String> section(String name) {
		return read("files.txt").lines()
			.dropWhile((line) -> !line.equals("[" + name + "]"))
			.skip(1)
			.takeWhile((line) -> !line.startsWith("["))
			.filter((line) -> !line.isBlank() && !line.startsWith("#"))
			.toList();
	}

	/**
	 * Return a file's text, with the same line ends wherever the jar was built.
	 */
	static String read(String name) {
		try (InputStream stream = SchemaFiles.class.getResourceAsStream("/io/pgbroker/schema/" + name)) {
			return new String(Objects.requireNonNull(stream, name).readAllBytes(), StandardCharsets.UTF_8).replace("\r",
					"");
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

}
