package io.pgbroker.internal.enqueue;

import java.util.ArrayList;
import java.util.List;

import io.pgbroker.fixture.TestCluster;

import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;

/**
 * The transaction managers and pool modes that behave differently after a commit.
 */
enum Setup {

	JDBC(false, true), JDBC_WITHOUT_AUTO_COMMIT(false, false), JPA(true, true), JPA_WITHOUT_AUTO_COMMIT(true, false);

	private final boolean jpa;

	private final boolean autoCommit;

	Setup(boolean jpa, boolean autoCommit) {
		this.jpa = jpa;
		this.autoCommit = autoCommit;
	}

	boolean isJpa() {
		return this.jpa;
	}

	/**
	 * Describe a producer with these beans. Nothing runs its jobs.
	 */
	TestCluster.Builder producer(TestCluster cluster, Class<?>... beans) {
		List<Class<?>> sources = new ArrayList<>(List.of(beans));
		if (this.jpa) {
			sources.add(Jpa.class);
		}
		return cluster.node(sources.toArray(Class<?>[]::new))
			.with("pgbroker.worker.enabled=false", "spring.datasource.hikari.auto-commit=" + this.autoCommit,
					"spring.datasource.hikari.connection-timeout=10000");
	}

	@AutoConfigurationPackage
	@ImportAutoConfiguration(HibernateJpaAutoConfiguration.class)
	static class Jpa {

	}

}
