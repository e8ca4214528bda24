package io.pgbroker.internal.enqueue;

import java.sql.Connection;
import java.util.List;
import java.util.stream.Stream;

import io.pgbroker.JobAction;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobContext;
import io.pgbroker.JobGroups;
import io.pgbroker.JobInterceptor;
import io.pgbroker.JobQuery;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.OutboxTemplate;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestRouting;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.dao.InvalidDataAccessApiUsageException;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;

import static io.pgbroker.fixture.TestNode.request;
import static io.pgbroker.fixture.TestRouting.routed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

class RoutingDataSourceTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase second = this.cluster.closeLater(TestDatabase.installed());

	@ParameterizedTest
	@CsvSource({ "none, JDBC", "lazy, JDBC", "opaque, JDBC", "lazy, JPA" })
	void writeThatIsRoutedToAnotherDatabaseIsRefused(String wrapper, Setup setup) {
		TestNode node = setup.producer(this.cluster, TestRouting.class)
			.with("routed-url=" + this.second.url(), "wrapper=" + wrapper, "pgbroker.outbox.enabled=true")
			.start();
		List<Runnable> writes = List.of(() -> node.enqueue("lost"),
				() -> node.bean(OutboxTemplate.class).send("topic", "key", "lost"),
				() -> node.bean(JobGroups.class).open("lost", null, null), () -> node.bean(JobSchedules.class)
					.create(ScheduleRequest.cron("lost", "@daily", request("lost")).zone("UTC")));
		routed(() -> {
			writes.forEach(this::assertRefused);
			node.transactions().executeWithoutResult((status) -> {
				writes.forEach(this::assertRefused);
				node.writeEffect(1, "the transaction is still usable");
			});
			assertThatThrownBy(() -> {
				try (Connection connection = this.second.dataSource().getConnection()) {
					node.jobs().enqueue(connection, request("lost"));
				}
			}).hasMessageContaining("another database");
		});
		node.transactions().executeWithoutResult((status) -> node.enqueue("kept"));
		assertThat(Stored.types(this.cluster)).containsExactly("kept");
		assertThat(this.second.count("pgbroker.job")).isZero();
		assertThat(this.second.count("effect")).isOne();
	}

	@Test
	void databaseWithoutTheSchemaIsRefusedByNameToo() {
		this.second.jdbc().execute("DROP SCHEMA pgbroker CASCADE");
		TestNode node = start(this.second.url());
		routed(() -> assertRefused(() -> node.enqueue("lost")));
	}

	@Test
	void readsAndAdministrationReachPgBrokersDatabaseWhateverTheKey() {
		TestNode node = start(this.second.url());
		long id = node.enqueue("unhandled");
		routed(() -> {
			assertThat(node.jobs().find(id)).isPresent();
			node.transactions().executeWithoutResult((status) -> assertThat(node.jobs().find(id)).isPresent());
			assertThat(node.bean(JobAdmin.class).apply(JobAction.CANCEL, JobQuery.ALL.id(id))).isOne();
		});
		assertThat(node.job(id).state()).isEqualTo(JobState.CANCELLED);
	}

	@Test
	void handlerWorksOnAnotherDatabaseAndItsStepsAreRecordedInPgBrokers() {
		this.second.jdbc().execute("DROP SCHEMA pgbroker CASCADE");
		TestNode node = start(this.second.url(), RoutedHandlers.class);
		node.script((job) -> {
			job.step("write",
					() -> node.transactions().executeWithoutResult((status) -> node.writeEffect(job.id(), "once")));
			Assert.state(job.attempt() > 1, "first attempt");
		});
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(this.second.count("effect")).isOne();
	}

	@Test
	void transactionalHandlerThatIsRoutedToAnotherDatabaseFailsByNameAndWritesNothing() {
		TestNode node = start(this.second.url(), RoutedHandlers.class);
		node.script((job) -> node.writeEffect(job.id(), "never"));
		long id = node.enqueue("atomic");
		await().until(() -> !node.job(id).errors().isEmpty());
		assertThat(node.job(id).errors().get(0).message()).contains("routed this thread to another database");
		assertThat(this.second.count("effect")).isZero();
	}

	@Test
	void schemaForEachTenantOnOneDatabaseWorks() {
		this.cluster.database().jdbc().execute("CREATE SCHEMA acme; CREATE TABLE acme.effect (LIKE effect)");
		TestNode node = start(this.cluster.database().url() + "&currentSchema=acme", RoutedHandlers.class);
		node.script((job) -> node.writeEffect(job.id(), "acme"));
		routed(() -> {
			node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED);
			node.awaitState(node.transactions().execute((status) -> node.enqueue("atomic")), JobState.SUCCEEDED);
		});
		assertThat(this.cluster.database().count("acme.effect")).isEqualTo(2);
	}

	private TestNode start(String routedUrl, Class<?>... beans) {
		return this.cluster
			.node(Stream.concat(Stream.of(TestRouting.class, ScriptedHandlers.class), Stream.of(beans))
				.toArray(Class<?>[]::new))
			.with("routed-url=" + routedUrl)
			.start();
	}

	private void assertRefused(Runnable write) {
		assertThatExceptionOfType(InvalidDataAccessApiUsageException.class).isThrownBy(write::run)
			.withMessageContainingAll("routed this thread to another database", "routing key");
	}

	static class RoutedHandlers implements JobInterceptor {

		@Override
		public void intercept(JobContext job, Invocation handler) {
			routed(() -> {
				try {
					handler.proceed();
				}
				catch (Throwable ex) {
					ReflectionUtils.rethrowRuntimeException(ex);
				}
			});
		}

	}

}
