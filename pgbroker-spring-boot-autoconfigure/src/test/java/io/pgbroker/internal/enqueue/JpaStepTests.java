package io.pgbroker.internal.enqueue;

import io.pgbroker.Job;
import io.pgbroker.JobState;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestRoles;
import io.pgbroker.fixture.ThreadTenants;
import io.pgbroker.internal.enqueue.CallerTransactionTests.Effect;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.orm.jpa.SharedEntityManagerCreator;

import static io.pgbroker.fixture.ThreadTenants.as;
import static org.assertj.core.api.Assertions.assertThat;

class JpaStepTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	private final TestRoles roles = new TestRoles(this.cluster);

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void entitiesAreFlushedAsTheJobsTenantAndRoleAndShareTheFateOfTheStep(boolean autoCommit) {
		this.roles.asSuperuser("""
				CREATE TABLE effect (job_id bigint CHECK (job_id > 1), author text DEFAULT current_user,
				                     tenant text DEFAULT current_setting('app.tenant', true));
				CREATE POLICY own ON effect USING (tenant = nullif(current_setting('app.tenant', true), ''));
				ALTER TABLE effect ENABLE ROW LEVEL SECURITY;
				GRANT SELECT, INSERT ON effect TO $clerk""");
		TestNode node = this.roles.node("worker", ScriptedHandlers.class, ThreadTenants.class, Setup.Jpa.class)
			.with("pgbroker.tenancy.rls=true", "pgbroker.handlers.plain.role=" + this.roles.name("clerk"),
					"spring.datasource.hikari.auto-commit=" + autoCommit)
			.start();
		EntityManager entities = SharedEntityManagerCreator
			.createSharedEntityManager(node.bean(EntityManagerFactory.class));
		// The flush fails in attempt 1, the handler after its step in 2, and 3 skips the
		// step.
		node.script((job) -> {
			job.transactionalStep("write", () -> entities.persist(new Effect(job.attempt())));
			assertThat(job.attempt()).isEqualTo(3);
		});
		Job job = as("a", () -> node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED));
		assertThat(job.errors()).hasSize(2).anyMatch((error) -> error.stackTrace().contains("effect_job_id_check"));
		TestDatabase database = this.cluster.database();
		assertThat(
				database.jdbc().queryForList("SELECT concat_ws(' ', job_id, tenant, author) FROM effect", String.class))
			.containsExactly("2 a " + this.roles.name("clerk"));
		assertThat(database.count("effect e, pgbroker.step s WHERE e.xmin = s.xmin AND s.tenant = 'a'")).isOne();
	}

}
