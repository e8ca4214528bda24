package io.pgbroker.autoconfigure;

import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

import javax.sql.DataSource;

import io.pgbroker.JobListenerContainerRegistry;
import io.pgbroker.JobState;
import io.pgbroker.JobTemplate;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.enqueue.DefaultJobTemplate;
import liquibase.integration.spring.SpringLiquibase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.condition.ConditionEvaluationReport;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcClientAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.jdbc.core.JdbcOperations;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionOperations;

import static org.assertj.core.api.Assertions.assertThat;

class PgBrokerAutoConfigurationTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void bootFindsTheAutoConfiguration() {
		assertThat(ImportCandidates.load(AutoConfiguration.class, null))
			.contains(PgBrokerAutoConfiguration.class.getName());
	}

	@Test
	void noneOfBootsOwnBeansIsPublishedOrDisplaced() {
		ApplicationContextRunner application = dataSourceOnly().withUserConfiguration(Scheduling.class)
			.withConfiguration(AutoConfigurations.of(DataSourceTransactionManagerAutoConfiguration.class,
					JdbcTemplateAutoConfiguration.class, JdbcClientAutoConfiguration.class,
					TransactionAutoConfiguration.class, JacksonAutoConfiguration.class,
					TaskExecutionAutoConfiguration.class, TaskSchedulingAutoConfiguration.class));
		application.run((without) -> withPgBroker(application).run((with) -> {
			assertThat(with.getBeanDefinitionNames()).contains(without.getBeanDefinitionNames());
			for (Class<?> type : List.of(Executor.class, TaskScheduler.class, JdbcOperations.class,
					TransactionOperations.class, PlatformTransactionManager.class, JsonMapper.class,
					DataSource.class)) {
				assertThat(with.getBeanNamesForType(type)).isNotEmpty()
					.containsExactlyInAnyOrder(without.getBeanNamesForType(type));
			}
			assertThat(with).doesNotHaveBean(SpringLiquibase.class);
		}));
	}

	@Test
	void dataSourceIsAllThatIsNeeded() {
		withPgBroker(dataSourceOnly()).run((context) -> {
			JobTemplate jobs = context.getBean(JobTemplate.class);
			assertThat(jobs.find(jobs.enqueue(TestNode.request("plain")).id())).isPresent();
		});
	}

	@Test
	void applicationsOwnJobTemplateReplacesOurs() {
		withPgBroker(dataSourceOnly())
			.withBean("own", JobTemplate.class, () -> new DefaultJobTemplate(null, null, null, null, null))
			.run((context) -> assertThat(context).getBeanNames(JobTemplate.class).containsExactly("own"));
	}

	@ParameterizedTest
	@ValueSource(strings = { "false", "off", "FALSE " })
	void nodeWithoutWorkersOnlyProduces(String off) {
		TestNode producer = this.cluster.node(ScriptedHandlers.class).with("pgbroker.worker.enabled=" + off).start();
		producer.script((job) -> {
			throw new IllegalStateException("Ran on the producer");
		});
		long id = producer.enqueue("plain");
		assertThat(producer.bean(JobListenerContainerRegistry.class).getContainers()).isEmpty();
		assertThat(producer.job(id).state()).isEqualTo(JobState.READY);

		assertThat(this.cluster.worker().awaitState(id, JobState.SUCCEEDED).errors()).isEmpty();
		assertThat(this.cluster.database().count("pgbroker.node")).isOne();
	}

	@Test
	void conditionsReportSaysWhichPropertySwitchedEachPartOnOrOff() {
		withPgBroker(dataSourceOnly()).withPropertyValues("pgbroker.worker.enabled=off", "pgbroker.outbox.enabled=yes")
			.run((context) -> {
				ConditionEvaluationReport report = ConditionEvaluationReport.get(context.getBeanFactory());
				assertThat(outcomes(report, WorkerConfiguration.class))
					.containsExactly(ConditionOutcome.noMatch("pgbroker.worker.enabled is false"));
				assertThat(outcomes(report, OutboxConfiguration.class))
					.containsExactly(ConditionOutcome.match("pgbroker.outbox.enabled is true"));
				assertThat(outcomes(report, DashboardConfiguration.class))
					.containsExactly(ConditionOutcome.noMatch("pgbroker.dashboard.enabled is false by default"));
			});
	}

	private static Stream<ConditionOutcome> outcomes(ConditionEvaluationReport report, Class<?> source) {
		return report.getConditionAndOutcomesBySource()
			.get(source.getName())
			.stream()
			.map(ConditionEvaluationReport.ConditionAndOutcome::getOutcome);
	}

	private ApplicationContextRunner dataSourceOnly() {
		return new ApplicationContextRunner()
			.withConfiguration(AutoConfigurations.of(DataSourceAutoConfiguration.class))
			.withPropertyValues("spring.datasource.url=" + this.cluster.database().url(),
					"spring.datasource.hikari.minimum-idle=1");
	}

	private static ApplicationContextRunner withPgBroker(ApplicationContextRunner application) {
		return application.withConfiguration(AutoConfigurations.of(PgBrokerAutoConfiguration.class));
	}

	@EnableScheduling
	static class Scheduling {

	}

}
