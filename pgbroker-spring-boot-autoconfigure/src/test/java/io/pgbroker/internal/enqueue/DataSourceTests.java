package io.pgbroker.internal.enqueue;

import java.util.List;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariDataSource;
import io.pgbroker.PgBrokerDataSource;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class DataSourceTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@ParameterizedTest
	@CsvSource({ "lazy, JDBC", "lazy, JDBC_WITHOUT_AUTO_COMMIT", "lazy, JPA", "aware, JDBC",
			"aware, JDBC_WITHOUT_AUTO_COMMIT", "aware, JPA", "tracing, JDBC", "tracing, JPA_WITHOUT_AUTO_COMMIT" })
	void enqueueJoinsThroughAWrapper(String wrapper, Setup setup) {
		TestNode node = setup.producer(this.cluster, Wrapped.class, Callbacks.class).with("wrapper=" + wrapper).start();
		node.transactions().executeWithoutResult((status) -> {
			node.enqueue("rolled back");
			status.setRollbackOnly();
		});
		node.transactions().executeWithoutResult((status) -> node.enqueue("joined"));
		node.transactions().executeWithoutResult((status) -> node.bean(Callbacks.class).enqueueFromEach(node));
		node.enqueue("alone");
		assertThat(stored()).containsExactlyInAnyOrder("joined", "afterCommit", "afterCompletion", "listener", "alone");
	}

	@Test
	void markedDataSourceIsPreferredToThePrimaryOne() {
		TestNode node = twoDataSources();
		transactions(node, "ours").executeWithoutResult((status) -> {
			node.enqueue("joined");
			assertThat(stored()).isEmpty();
		});
		assertThat(stored()).containsExactly("joined");
	}

	@Test
	void transactionOnAnotherDataSourceIsRefusedAndStaysUsable() {
		TestNode node = twoDataSources();
		long id = node.enqueue("earlier");
		transactions(node, "foreign").executeWithoutResult((status) -> {
			assertRefused(node);
			assertThat(node.jobs().find(id)).isPresent();
			node.jdbc().execute("SELECT 1");
		});
		assertThat(stored()).containsExactly("earlier");
	}

	@Test
	void transactionOnAnotherDataSourceIsRefusedAfterJdbcTemplateHasUsedOurs() {
		TestNode node = twoDataSources();
		transactions(node, "foreign").executeWithoutResult((status) -> {
			new JdbcTemplate(node.context().getBean("jobsDataSource", DataSource.class)).execute("SELECT 1");
			assertRefused(node);
		});
		assertThat(stored()).isEmpty();
	}

	@Test
	void transactionOnAnotherDataSourceIsRefusedInTheCallbackOfOneOnOurs() {
		TestNode node = twoDataSources();
		transactions(node, "ours").executeWithoutResult((outer) -> Callbacks
			.afterCommit(() -> transactions(node, "foreign").executeWithoutResult((inner) -> assertRefused(node))));
		assertThat(stored()).isEmpty();
	}

	@Test
	void jobsFromTheCallbacksOfATransactionOnAnotherDataSourceAreStored() {
		TestNode node = twoDataSources();
		transactions(node, "foreign")
			.executeWithoutResult((status) -> node.bean(Callbacks.class).enqueueFromEach(node));
		assertThat(stored()).containsExactlyInAnyOrder("afterCommit", "afterCompletion", "listener");
	}

	@Test
	void ourTransactionIsJoinedFromOneOnAnotherDataSourceInsideIt() {
		TestNode node = twoDataSources();
		transactions(node, "ours").executeWithoutResult((outer) -> {
			transactions(node, "foreign").executeWithoutResult((inner) -> node.enqueue("inner"));
			node.enqueue("outer");
			assertThat(stored()).isEmpty();
		});
		assertThat(stored()).containsExactly("inner", "outer");
	}

	private static void assertRefused(TestNode node) {
		assertThatExceptionOfType(IllegalTransactionStateException.class).isThrownBy(() -> node.enqueue("refused"))
			.withMessageContainingAll("not on pgbroker's DataSource", "@PgBrokerDataSource");
	}

	private TestNode twoDataSources() {
		return Setup.JDBC.producer(this.cluster, TwoDataSources.class, Callbacks.class).start();
	}

	private static TransactionTemplate transactions(TestNode node, String manager) {
		return new TransactionTemplate(node.context().getBean(manager, PlatformTransactionManager.class));
	}

	private List<String> stored() {
		return Stored.types(this.cluster);
	}

	static class Wrapped {

		@Bean
		HikariDataSource pool(Environment environment) {
			HikariDataSource pool = new HikariDataSource();
			pool.setJdbcUrl(environment.getProperty("spring.datasource.url"));
			pool.setAutoCommit(environment.getRequiredProperty("spring.datasource.hikari.auto-commit", Boolean.class));
			pool.setMinimumIdle(1);
			return pool;
		}

		@Bean
		@Primary
		DataSource dataSource(HikariDataSource pool, Environment environment) {
			return switch (environment.getRequiredProperty("wrapper")) {
				case "lazy" -> new LazyConnectionDataSourceProxy(pool);
				case "aware" -> new TransactionAwareDataSourceProxy(pool);
				default -> new DelegatingDataSource(pool);
			};
		}

	}

	static class TwoDataSources {

		@Bean
		@Primary
		DataSource foreignDataSource() {
			return new DriverManagerDataSource("jdbc:h2:mem:");
		}

		@Bean
		@PgBrokerDataSource
		DataSource jobsDataSource(Environment environment) {
			return new DriverManagerDataSource(environment.getRequiredProperty("spring.datasource.url"));
		}

		@Bean
		@Primary
		PlatformTransactionManager foreign(DataSource dataSource) {
			return new JdbcTransactionManager(dataSource);
		}

		@Bean
		PlatformTransactionManager ours(@PgBrokerDataSource DataSource dataSource) {
			return new JdbcTransactionManager(dataSource);
		}

	}

}
