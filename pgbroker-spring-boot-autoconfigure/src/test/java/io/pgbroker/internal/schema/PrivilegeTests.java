package io.pgbroker.internal.schema;

import java.util.UUID;

import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class PrivilegeTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	private final String user = "user_" + UUID.randomUUID().toString().replace("-", "");

	@BeforeEach
	void createUser() {
		TestDatabase.server().execute("CREATE ROLE " + this.user + " LOGIN PASSWORD 'test'");
		// Before the database is made, so that the role is dropped after it.
		this.cluster.closeLater(() -> TestDatabase.server().execute("DROP ROLE " + this.user));
		asSuperuser("REVOKE TEMPORARY ON DATABASE " + this.cluster.database().name() + " FROM PUBLIC");
		asSuperuser("REVOKE CREATE ON SCHEMA public FROM PUBLIC");
	}

	@Test
	void userThatOwnsOnlyTheSchemaInstallsAndWorks() {
		asSuperuser("CREATE SCHEMA pgbroker AUTHORIZATION " + this.user);
		assertWorks(start("pgbroker"));
	}

	@Test
	void userThatMayNotCreateTheSchemaIsToldWhatItNeeds() {
		assertThatThrownBy(() -> start("pgbroker")).hasMessageContainingAll("permission denied", "needs CREATE");
	}

	@Test
	void userNamedLikeAnExistingSchemaWorks() {
		asSuperuser("CREATE SCHEMA AUTHORIZATION " + this.user);
		assertWorks(start(this.user));
	}

	@Test
	void schemaNamedLikeTheUserIsNotCreatedSinceItWouldCaptureTheApplicationsTables() {
		asSuperuser("GRANT CREATE ON DATABASE " + this.cluster.database().name() + " TO " + this.user);
		assertThatThrownBy(() -> start(this.user)).hasMessageContainingAll("default schema in place of 'public'",
				"Set pgbroker.schema");
		assertThat(this.cluster.database().count("pg_namespace WHERE nspname = ?", this.user)).isZero();
	}

	private TestNode start(String schema) {
		String url = this.cluster.database().url().replaceFirst("\\?.*", "");
		return this.cluster.worker("pgbroker.schema=" + schema, "spring.datasource.url=" + url,
				"spring.datasource.username=" + this.user, "spring.datasource.password=test");
	}

	private void asSuperuser(String sql) {
		this.cluster.database().jdbc().execute(sql);
	}

	private static void assertWorks(TestNode node) {
		assertThat(node.jdbc().queryForObject("SHOW is_superuser", String.class)).isEqualTo("off");
		node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED);
	}

}
