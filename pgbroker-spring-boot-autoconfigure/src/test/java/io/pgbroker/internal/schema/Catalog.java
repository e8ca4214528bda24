package io.pgbroker.internal.schema;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

import io.pgbroker.fixture.TestDatabase;

import org.springframework.core.io.ClassPathResource;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * A full description of the schema, far stricter than the start-up check's.
 */
record Catalog(Set<String> lines) {

	static Catalog of(TestDatabase database) throws IOException {
		String sql = new ClassPathResource("io/pgbroker/schema/catalog.sql").getContentAsString(StandardCharsets.UTF_8);
		return new Catalog(new TreeSet<>(database.jdbc().queryForList(sql, String.class)));
	}

	void assertIsSameAs(Catalog expected) {
		Set<String> differences = new TreeSet<>();
		without(expected).forEach((line) -> differences.add("\nunexpected: " + line));
		expected.without(this).forEach((line) -> differences.add("\nmissing: " + line));
		assertThat(differences).isEmpty();
	}

	private List<String> without(Catalog other) {
		return this.lines.stream().filter((line) -> !other.lines.contains(line)).toList();
	}

}
