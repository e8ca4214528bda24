package io.pgbroker.schema;

import java.nio.file.Files;
import java.nio.file.Path;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.pgbroker.fixture.TestDatabase;

import static org.assertj.core.api.Assertions.assertThat;

class ExpectedSchemaTests {

	@ParameterizedTest
	@ValueSource(strings = { "pgbroker", "order" })
	void expectedTxtListsWhatTheChangelogBuilds(String schema) throws Exception {
		try (TestDatabase database = TestDatabase.empty()) {
			new Migration(database.dataSource(), schema).run();
			InstalledSchema installed = InstalledSchema.read(database.dataSource(), schema);
			installed.definitions().keySet().removeIf((what) -> what.contains(" pgbroker_changelog"));
			Path actual = Files.write(Path.of("target", "expected.txt"),
					installed.definitions()
						.entrySet()
						.stream()
						.map((it) -> it.getKey() + ": " + it.getValue())
						.toList());
			assertThat(installed.version()).isEqualTo(SchemaCheck.VERSION);
			assertThat(installed.definitions().entrySet())
				.as("After changing the changelog, copy %s over the one beside it", actual)
				.containsExactlyElementsOf(SchemaCheck.expected().entrySet());
		}
	}

}
