package io.pgbroker.internal.enqueue;

import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.enqueue.CallerTransactionTests.Effect;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.transaction.annotation.Transactional;

import static org.assertj.core.api.Assertions.assertThat;

class JpaHandlerTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@ParameterizedTest
	@CsvSource({ "JPA, declared", "JPA, requested", "JPA_WITHOUT_AUTO_COMMIT, declared",
			"JPA_WITHOUT_AUTO_COMMIT, requested" })
	void entitiesThatAreFlushedAtCommitShareTheFateOfTheCompletion(Setup setup, String type) {
		this.cluster.database().keepCompletions();
		this.cluster.database().jdbc().execute("ALTER TABLE effect ADD CHECK (job_id > 1)");
		TestNode node = setup.producer(this.cluster, Handlers.class).with("pgbroker.worker.enabled=true").start();
		assertThat(node.awaitState(node.enqueue(type), JobState.SUCCEEDED).attempt()).isEqualTo(2);
		assertThat(this.cluster.database().count("effect e, completion c WHERE e.xmin = c.xmin")).isOne();
	}

	static class Handlers {

		@PersistenceContext
		EntityManager entities;

		@JobHandler(value = "declared", backoff = "0")
		@Transactional
		public void declared(JobContext job) {
			this.entities.persist(new Effect(job.attempt()));
		}

		@JobHandler(value = "requested", backoff = "0")
		public void requested(JobContext job) {
			job.completeInTransaction(() -> this.entities.persist(new Effect(job.attempt())));
		}

	}

}
