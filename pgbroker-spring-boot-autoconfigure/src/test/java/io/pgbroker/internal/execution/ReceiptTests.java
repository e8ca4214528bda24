package io.pgbroker.internal.execution;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

import io.pgbroker.Job;
import io.pgbroker.JobAction;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobContext;
import io.pgbroker.JobDetails;
import io.pgbroker.JobGroup;
import io.pgbroker.JobGroups;
import io.pgbroker.JobHandler;
import io.pgbroker.JobQuery;
import io.pgbroker.JobState;
import io.pgbroker.JobSummary;
import io.pgbroker.fixture.FaultyProxy;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestWeb;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

/**
 * A job between its handler's commit and its move to history. The first run's thread is
 * held in an {@code afterCommit} callback, and its node records no outcomes, so that only
 * the receipt tells of its success.
 */
class ReceiptTests {

	private static final String SHORT_LEASE = "pgbroker.worker.lease=3s";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final Gates gates = new Gates(new Gate(), new Gate(), new AtomicInteger());

	private Completer completer;

	@Test
	void committedJobReadsAsSucceededEverywhereAndTheSameOnceItIsInHistory() throws Exception {
		TestNode node = start(TestWeb.application(this.cluster.node(Held.class, TestWeb.Everything.class), false)
			.with("pgbroker.dashboard.enabled=true", "pgbroker.dashboard.anonymous=read"));
		long group = node.bean(JobGroups.class).open("group", null, null);
		long id = node.enqueue(request("held").group(group));
		commit();
		Job before = node.job(id);
		assertReadsAsSucceeded(node, id, group);

		letGo();
		assertReadsAsSucceeded(node, id, group);
		assertThat(node.job(id).finishedAt()).isNotNull().isEqualTo(before.finishedAt());
	}

	private void assertReadsAsSucceeded(TestNode node, long id, long group) throws Exception {
		assertThat(node.job(id)).extracting(Job::state, Job::attempt).containsExactly(JobState.SUCCEEDED, 1);
		assertThat(node.jobs().result(id, String.class)).contains("the result");
		assertThat(node.jobs().await(id, String.class, Duration.ofSeconds(30))).contains("the result");
		assertThat(this.database.jdbc().queryForList("SELECT state || attempt FROM pgbroker.jobs", String.class))
			.containsExactly("SUCCEEDED1");
		JobAdmin admin = node.bean(JobAdmin.class);
		for (JobQuery query : List.of(JobQuery.ALL, JobQuery.ALL.id(id), JobQuery.ALL.state(JobState.SUCCEEDED))) {
			assertThat(admin.search(query, 10).jobs()).extracting(JobSummary::state)
				.containsExactly(JobState.SUCCEEDED);
		}
		assertThat(admin.search(JobQuery.ALL.state(JobState.RUNNING), 10).jobs()).isEmpty();
		assertThat(admin.counts().total(JobState.RUNNING)).isZero();
		JobDetails details = admin.inspect(id).orElseThrow();
		assertThat(details.job().state()).isEqualTo(JobState.SUCCEEDED);
		assertThat(details.result()).isNotNull();
		assertThat(details.node()).isNull();
		assertThat(node.bean(JobGroups.class).find(group).orElseThrow())
			.extracting(JobGroup::succeeded, JobGroup::unfinished)
			.containsExactly(1L, 0L);
		TestWeb web = new TestWeb(node, null);
		assertThat(web.get("/pgbroker/jobs?state=SUCCEEDED").body()).contains("/jobs/" + id);
		assertThat(web.get("/pgbroker/jobs?state=RUNNING").body()).doesNotContain("/jobs/" + id);
	}

	@Test
	void committedJobCannotBeCancelledOrRetried() {
		TestNode node = start();
		long group = node.bean(JobGroups.class).open("group", null, null);
		long id = node.enqueue(request("held").group(group));
		commit();
		assertThat(node.jobs().cancel(id)).isFalse();
		assertThat(node.jobs().retry(id)).isFalse();
		assertThat(node.bean(JobAdmin.class).apply(JobAction.CANCEL, JobQuery.ALL.id(id))).isZero();
		node.bean(JobGroups.class).cancel(group);
		assertThat(node.bean(JobGroups.class).find(group).orElseThrow().cancelled()).isZero();
		letGo();
		assertSucceededOnce(node, id);
	}

	@Test
	void cancelWithASnapshotFromBeforeTheCommitFailsToSerialize() {
		TestNode node = start();
		long id = node.enqueue("held");
		this.gates.beforeCommit().awaitArrivals(1);
		TransactionTemplate repeatable = new TransactionTemplate(node.transactions().getTransactionManager());
		repeatable.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
		assertThatExceptionOfType(ConcurrencyFailureException.class)
			.isThrownBy(() -> repeatable.executeWithoutResult((status) -> {
				assertThat(node.job(id).state()).isEqualTo(JobState.RUNNING);
				commit();
				node.jobs().cancel(id);
			}));
		letGo();
		assertSucceededOnce(node, id);
	}

	@Test
	void cancelThatWaitedForTheCommitChangesNothing() {
		// The commit waits, with its receipt written, until someone waits for it.
		this.database.jdbc()
			.execute(
					"""
							CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS $$
							BEGIN
							    WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))) LOOP
							        PERFORM pg_sleep(0.01);
							    END LOOP;
							    RETURN NULL;
							END $$;
							CREATE CONSTRAINT TRIGGER linger AFTER INSERT ON effect DEFERRABLE INITIALLY DEFERRED
							FOR EACH ROW EXECUTE FUNCTION linger()""");
		TestNode node = start();
		long id = node.enqueue("held");
		this.gates.beforeCommit().open();
		await().until(() -> this.database
			.count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'") > 0);
		assertThat(node.jobs().cancel(id)).isFalse();
		letGo();
		assertSucceededOnce(node, id);
	}

	@Test
	void committedJobCanBeErasedAndItsChildStillRuns() {
		TestNode node = start();
		long id = node.enqueue("held");
		long child = node.enqueue(request("next").dependsOn(id));
		commit();
		assertThat(node.bean(JobAdmin.class).apply(JobAction.DELETE, JobQuery.ALL.id(id))).isOne();
		assertThat(node.jobs().find(id)).isEmpty();
		assertThat(this.database.count("pgbroker.result")).isZero();
		letGo();
		node.awaitState(child, JobState.SUCCEEDED);
		assertThat(node.jobs().find(id)).isEmpty();
	}

	@ParameterizedTest
	@ValueSource(strings = { "RETRIED", "FAILED", "HANDED_BACK" })
	void otherOutcomeForACommittedRunIsIgnored(String outcome) {
		TestNode node = start();
		long id = node.enqueue("held");
		commit();
		this.database.jdbc()
			.queryForList(
					"SELECT pgbroker.requeue(ARRAY[?::bigint], '{0}', ARRAY[?], '{0}', '{\"{}\"}', NULL, NULL, true)",
					id, outcome);
		assertSucceededOnce(node, id);
	}

	@Test
	void childAndGroupMoveOnWhileTheHandlersThreadIsStillBusy() {
		TestNode node = start();
		long child = enqueueWithAChildAndAGroup(node).child();
		this.gates.beforeCommit().open();
		node.awaitState(child, JobState.SUCCEEDED);
		await().until(() -> this.database.count("pgbroker.jobs WHERE type = 'callback'") == 1);
	}

	@ParameterizedTest
	@ValueSource(strings = { "ordered=true", "max-concurrency=1", "max-concurrency-per-key=1" })
	void nextJobUnderALimitStartsWhileTheHandlersThreadIsStillBusy(String limit) {
		TestNode node = start("pgbroker.handlers.held." + limit);
		node.enqueue(request("held").key("key"));
		this.gates.beforeCommit().awaitArrivals(1);
		long next = node.enqueue(request("held").key("key"));
		commit();
		node.awaitState(next, JobState.SUCCEEDED);
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void everythingMovesOnIfTheNodeDiesOrFreezesRightAfterTheCommit(boolean dies) {
		FaultyProxy proxy = this.cluster.closeLater(new FaultyProxy(this.database.url()));
		String ordered = "pgbroker.handlers.held.ordered=true";
		TestNode lost = start("spring.datasource.url=" + proxy.url(), ordered, SHORT_LEASE);
		this.cluster.closeLater(proxy::cut);
		Family family = enqueueWithAChildAndAGroup(lost);
		this.gates.beforeCommit().awaitArrivals(1);
		TestNode other = start(ordered, SHORT_LEASE);
		this.cluster.closeLater(() -> proxy.refuse(false));
		commit();
		proxy.refuse(true);
		if (dies) {
			proxy.cut();
		}
		else {
			proxy.silence();
		}
		long next = other.enqueue(request("held").key("key"));

		other.awaitState(family.child(), JobState.SUCCEEDED);
		other.awaitState(next, JobState.SUCCEEDED);
		await().until(() -> this.database.count("pgbroker.jobs WHERE type = 'callback'") == 1);
		await().until(() -> this.database.count("pgbroker.history WHERE id = ?", family.parent()) == 1);
		assertSucceededOnce(other, family.parent());
	}

	@Test
	void jobWhoseCommitTheDatabaseForgetsIsRunAgain() {
		// As a failover to an asynchronous standby can: acknowledged, and then not there.
		this.database.jdbc().execute("""
				CREATE SEQUENCE commits;
				CREATE FUNCTION forget() RETURNS trigger LANGUAGE plpgsql AS $$
				BEGIN
				    IF nextval('commits') = 1 THEN
				        DELETE FROM pgbroker.receipt;
				        DELETE FROM pgbroker.result;
				        DELETE FROM effect;
				    END IF;
				    RETURN NULL;
				END $$;
				CREATE CONSTRAINT TRIGGER forget AFTER INSERT ON effect DEFERRABLE INITIALLY DEFERRED
				FOR EACH ROW EXECUTE FUNCTION forget()""");
		TestNode node = start(SHORT_LEASE);
		long id = node.enqueue("held");
		commit();
		letGo();
		assertSucceededOnce(node, id);
	}

	private TestNode start(String... properties) {
		return start(this.cluster.node(Held.class).with(properties));
	}

	private TestNode start(TestCluster.Builder builder) {
		TestNode node = builder.withBean(this.gates).start();
		this.completer = (this.completer != null) ? this.completer : node.bean(Completer.class);
		// They open before the node stops.
		this.cluster.closeLater(this.gates.beforeCommit());
		this.cluster.closeLater(this.gates.afterCommit());
		return node;
	}

	/**
	 * A parent that is seen running is looked at every second from then on. This one
	 * starts only after it has been looked at, so its dependants have to be told.
	 */
	private Family enqueueWithAChildAndAGroup(TestNode node) {
		node.bean(JobAdmin.class).pauseType("held");
		long group = node.bean(JobGroups.class).open("group", request("callback"), null);
		long parent = node.enqueue(request("held").group(group).key("key"));
		long child = node.enqueue(request("next").dependsOn(parent));
		node.bean(JobGroups.class).seal(group);
		await().until(() -> this.database.count("pgbroker.recheck") == 0);
		node.bean(JobAdmin.class).resumeType("held");
		return new Family(parent, child);
	}

	private void commit() {
		this.completer.stop();
		this.gates.beforeCommit().open();
		this.gates.afterCommit().awaitArrivals(1);
	}

	private void letGo() {
		this.completer.start();
		this.gates.afterCommit().open();
		await().until(() -> this.database.count("pgbroker.job") + this.database.count("pgbroker.receipt") == 0);
	}

	private void assertSucceededOnce(TestNode node, long id) {
		assertThat(node.job(id)).extracting(Job::state, Job::attempt, Job::errors)
			.containsExactly(JobState.SUCCEEDED, 1, List.of());
		assertThat(this.database.count("effect WHERE job_id = ?", id)).as("effects").isOne();
		assertThat(this.database.count("pgbroker.jobs WHERE id = ?", id)).isOne();
		assertThat(node.jobs().result(id, String.class)).contains("the result");
	}

	private record Family(long parent, long child) {
	}

	record Gates(Gate beforeCommit, Gate afterCommit, AtomicInteger runs) {
	}

	static class Held {

		private final JdbcTemplate jdbc;

		private final Gates gates;

		Held(JdbcTemplate jdbc, Gates gates) {
			this.jdbc = jdbc;
			this.gates = gates;
		}

		@JobHandler("held")
		@Transactional
		public String held(JobContext job) throws InterruptedException {
			this.jdbc.update("INSERT INTO effect VALUES (?)", job.id());
			if (this.gates.runs().incrementAndGet() == 1) {
				this.gates.beforeCommit().pass();
				TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

					@Override
					public void afterCommit() {
						Held.this.gates.afterCommit().passIgnoringInterrupts();
					}

				});
			}
			return "the result";
		}

		@JobHandler("next")
		public void next() {
		}

	}

}
