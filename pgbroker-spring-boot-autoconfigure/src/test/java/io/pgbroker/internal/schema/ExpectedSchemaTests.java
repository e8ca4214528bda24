package io.pgbroker.internal.schema;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

import io.pgbroker.fixture.TestDatabase;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.util.DigestUtils;

import static org.assertj.core.api.Assertions.assertThat;

class ExpectedSchemaTests {

	private static final String REMEDY = "After changing the SQL, run in the library's folder: "
			+ "cp target/schema/* src/main/resources/io/pgbroker/schema/";

	@ParameterizedTest
	@ValueSource(strings = { "order", "pgbroker" })
	void expectedTxtListsWhatTheSqlFilesBuild(String schema) throws Exception {
		try (TestDatabase database = TestDatabase.empty()) {
			new Migration(database.dataSource(), schema).run();
			InstalledSchema installed = InstalledSchema.read(database.dataSource(), schema);
			List<String> actual = installed.definitions()
				.entrySet()
				.stream()
				.map((it) -> it.getKey() + ": " + it.getValue())
				.toList();
			List<String> expected = SchemaFiles.read("expected.txt").lines().toList();
			String changelog = propose(actual, !actual.equals(expected));
			assertThat(installed.version()).isEqualTo(SchemaVersion.CURRENT);
			assertThat(actual.equals(expected)).as(REMEDY).isTrue();
			assertThat(SchemaFiles.read("changelog.yaml")).as(REMEDY).isEqualTo(changelog);
		}
	}

	/**
	 * Write the two generated files as they should be. A change raises the revision,
	 * since a database that has the same one would never get it.
	 */
	private static String propose(List<String> definitions, boolean changed) throws IOException {
		SchemaVersion current = SchemaVersion.CURRENT;
		String changelog = SchemaFiles.read("changelog.yaml");
		String hash = hashOfSql();
		int revision = current.revision() + ((changed || !changelog.contains(hash)) ? 1 : 0);
		changelog = changelog.replaceFirst("stands for: .*", "stands for: " + hash)
			.replaceFirst("id: .*", "id: version-" + current.version() + "-revision-" + revision);
		Path folder = Files.createDirectories(Path.of("target", "schema"));
		Files.write(folder.resolve("expected.txt"), definitions);
		Files.writeString(folder.resolve("changelog.yaml"), changelog);
		return changelog;
	}

	/**
	 * It also covers what the check leaves out, such as grants.
	 */
	private static String hashOfSql() {
		SchemaVersion current = SchemaVersion.CURRENT;
		String sql = new MigrationScript(new SchemaVersion(current.version(), current.compatibleSince(), 0),
				SchemaFiles::read)
			.sql("pgbroker", 0);
		return DigestUtils.md5DigestAsHex(sql.replaceAll("(?m)^ *--.*$|\\s", "").getBytes(StandardCharsets.UTF_8));
	}

}
