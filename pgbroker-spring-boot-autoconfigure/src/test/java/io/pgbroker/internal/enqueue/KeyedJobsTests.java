package io.pgbroker.internal.enqueue;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

import io.pgbroker.InvalidJobException;
import io.pgbroker.Job;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobHandler;
import io.pgbroker.JobKey;
import io.pgbroker.JobQuery;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.JobTenants;
import io.pgbroker.JobType;
import io.pgbroker.KeyedJobs;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.OpenTransaction;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class KeyedJobsTests {

	private static final Instant LATER = Instant.parse("2100-01-01T00:00:00Z");

	private static final List<Integer> SNAPSHOT_LEVELS = List.of(TransactionDefinition.ISOLATION_REPEATABLE_READ,
			TransactionDefinition.ISOLATION_SERIALIZABLE);

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void changesSeeTheCallersOwnJobsAndRollBackWithItAtEveryLevel() {
		TestNode node = this.cluster.producer();
		long old = node.enqueue(JobRequest.of("drip.old", new Drip(7)));
		node.jobs().cancel(node.jobs().enqueue(new Drip(7)).id());
		node.jobs().enqueueAll(List.of(new Drip(70), request("other").key("7")));
		KeyedJobs drips = node.jobs().withKey(Drip.class, 7L);
		for (int level : List.of(TransactionDefinition.ISOLATION_READ_COMMITTED, SNAPSHOT_LEVELS.get(0),
				SNAPSHOT_LEVELS.get(1))) {
			at(level, node).executeWithoutResult((status) -> {
				long own = node.jobs().enqueue(new Drip(7)).id();
				assertThat(drips.find()).extracting(Job::id).containsExactly(old, own);
				assertThat(drips.reschedule(LATER)).isEqualTo(2);
				assertThat(drips.find()).extracting(Job::runAt).containsOnly(LATER);
				assertThat(drips.signal("paid", 1)).isEqualTo(2);
				assertThat(drips.cancel()).isEqualTo(2);
				assertThat(drips.find()).isEmpty();
				status.setRollbackOnly();
			});
			assertThat(drips.find()).extracting(Job::state).containsExactly(JobState.READY);
			assertThat(this.cluster.database().count("pgbroker.signal")).isZero();
		}
	}

	@Test
	void changeOfAJobThatMovedSinceTheSnapshotConflicts() {
		TestNode node = this.cluster.producer();
		long id = node.jobs().enqueue(new Drip(7)).id();
		KeyedJobs drips = node.jobs().withKey(Drip.class, 7);
		for (int level : SNAPSHOT_LEVELS) {
			for (Runnable change : List.<Runnable>of(drips::cancel, () -> drips.reschedule(Instant.now()))) {
				assertThatExceptionOfType(ConcurrencyFailureException.class)
					.isThrownBy(() -> at(level, node).executeWithoutResult((status) -> {
						drips.find();
						CompletableFuture.runAsync(() -> node.jobs().reschedule(id, LATER)).join();
						change.run();
					}));
			}
		}
	}

	@Test
	void jobThatADebounceGivesAnotherKeyMeanwhileIsLeftAlone() {
		TestNode node = this.cluster.producer();
		JobRequest debounced = request("plain").debounce("one", Duration.ofHours(1), Duration.ofHours(2));
		long id = node.enqueue(debounced.key("a"));
		OpenTransaction<Long> merge = this.cluster
			.closeLater(new OpenTransaction<>(node, () -> node.enqueue(debounced.key("b"))));
		CompletableFuture<Integer> cancel = CompletableFuture.supplyAsync(node.jobs().withKey("plain", "a")::cancel);
		await().until(() -> this.cluster.database()
			.count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == 1);
		assertThat(merge.commit()).isEqualTo(id);
		assertThat(cancel.join()).isZero();
	}

	@Test
	void signalEndsAWaitOnceAndCancelInterruptsARun() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = this.cluster.worker("pgbroker.worker.poll-interval=1h").script((job) -> {
			assertThat(job.awaitSignal("go", String.class, Duration.ofDays(1))).isPresent();
			gate.pass();
		});
		long id = node.enqueue(request("plain").key("k"));
		node.awaitState(id, JobState.BLOCKED);
		KeyedJobs jobs = node.jobs().withKey("plain", "k");
		assertThat(jobs.signal("go", "now", "event 1")).isOne();
		assertThat(jobs.signal("go", "now", "event 1")).isOne();
		gate.awaitArrivals(1);
		assertThat(this.cluster.database().count("pgbroker.signal")).isOne();
		assertThat(jobs.cancel()).isOne();
		gate.awaitInterrupts(1);
		assertThat(jobs.signal("go", "again")).isZero();
	}

	@Test
	void eitherNameOfARenamedTypeReachesTheJobsOfBoth() {
		TestNode node = this.cluster.node(Drips.class).start();
		for (String name : List.of("drip", "drip.old")) {
			node.enqueue(JobRequest.of(name, new Drip(7)).runAt(LATER));
		}
		assertThat(node.jobs().withKey("drip", 7).find()).hasSize(2);
		assertThat(node.jobs().withKey(" drip.old ", 7).cancel()).isEqualTo(2);
	}

	@Test
	void longestKeyIsKeptApartForTenantsWhoseLongestNamesBeginAlike() {
		TestNode node = this.cluster.producer();
		JobTenants tenants = node.bean(JobTenants.class);
		String type = wide(128);
		String key = wide(512);
		String prefix = wide(127);
		long nobodys = node.enqueue(request(type).key(key));
		long first = tenants.callAs(prefix + "a", () -> node.enqueue(request(type).key(key)));
		long second = tenants.callAs(prefix + "b", () -> node.enqueue(request(type).key(key)));
		KeyedJobs jobs = node.jobs().withKey(type, key);
		assertThat(tenants.callAs(prefix + "a", jobs::cancel)).isOne();
		assertThat(tenants.callAs(prefix + "a", () -> node.jobs().reschedule(second, LATER))).isFalse();
		assertThat(tenants.callAs(prefix + "b", jobs::find)).extracting(Job::id).containsExactly(second);
		assertThat(jobs.find()).extracting(Job::id).containsExactly(nobodys);
		assertThat(node.bean(JobAdmin.class).search(JobQuery.ALL.key(key).tenant(prefix + "a"), 10).jobs())
			.singleElement()
			.satisfies((job) -> assertThat(job.id()).isEqualTo(first));
	}

	@Test
	void badArgumentsAreRefusedAndLeaveTheTransactionUsable() {
		TestNode node = this.cluster.producer();
		node.transactions().executeWithoutResult((status) -> {
			for (Object key : Arrays.asList(null, "", " \t", "a\0", "k".repeat(513))) {
				assertThatExceptionOfType(InvalidJobException.class)
					.isThrownBy(() -> node.jobs().withKey(Drip.class, key))
					.withMessageContaining("key of job type 'drip'");
			}
			assertThatExceptionOfType(InvalidJobException.class).isThrownBy(() -> node.jobs().withKey(String.class, 1))
				.withMessageContaining("@JobType");
			assertThatExceptionOfType(InvalidJobException.class)
				.isThrownBy(() -> node.jobs().withKey(Drip.class, 1).reschedule(Instant.MAX));
			assertThatExceptionOfType(InvalidJobException.class)
				.isThrownBy(() -> node.jobs().reschedule(1, Instant.MIN));
			node.enqueue("plain");
		});
	}

	private static TransactionTemplate at(int level, TestNode node) {
		TransactionTemplate transactions = new TransactionTemplate(node.transactions().getTransactionManager());
		transactions.setIsolationLevel(level);
		return transactions;
	}

	/**
	 * Return four-byte characters that do not compress.
	 */
	private static String wide(int length) {
		return new String(new Random(length).ints(length, 0x10000, 0x10FFFE).toArray(), 0, length);
	}

	@JobType(value = "drip", aliases = "drip.old")
	record Drip(@JobKey long customer) {
	}

	static class Drips {

		@JobHandler
		public void send(Drip drip) {
		}

	}

}
