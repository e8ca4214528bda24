package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.InvalidJobException;
import io.pgbroker.JobGroups;
import io.pgbroker.JobRequest;
import io.pgbroker.JobSchedule;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.OutboxTemplate;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.support.TransactionTemplate;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/**
 * Each call that joins a transaction, after a change that its snapshot does not show. A
 * conflict is retried once, and the result must then be the same at every level. The
 * tests play the worker themselves.
 */
@ParameterizedClass
@EnumSource(names = { "READ_COMMITTED", "REPEATABLE_READ", "SERIALIZABLE" })
class IsolationTests {

	private static final Duration HOUR = Duration.ofHours(1);

	private static final TestCluster cluster = new TestCluster();

	private static TestNode node;

	private final String type = UUID.randomUUID().toString();

	private final JobRequest plain = request(this.type);

	private final JobRequest unique = this.plain.uniqueKey("k");

	private final JobGroups groups = node.bean(JobGroups.class);

	private final JobSchedules schedules = node.bean(JobSchedules.class);

	private final TransactionTemplate transactions = new TransactionTemplate(
			node.transactions().getTransactionManager());

	IsolationTests(Isolation isolation) {
		this.transactions.setIsolationLevel(isolation.value());
	}

	@BeforeAll
	static void start() {
		node = cluster.producer("pgbroker.outbox.enabled=true");
	}

	@AfterAll
	static void stop() throws Exception {
		cluster.close();
	}

	@Test
	void requestMeetsAKeyThatWasUsedMeanwhile() {
		for (JobRequest request : List.of(this.unique, this.plain.debounce("d", HOUR, HOUR),
				this.plain.idempotencyKey("i", HOUR))) {
			assertThat(after(() -> node.enqueue(request), () -> node.jobs().enqueue(request)).created()).isFalse();
		}
	}

	@Test
	void requestMakesANewJobIfItsTwinStartedMeanwhile() {
		long twin = node.enqueue(this.unique);
		assertThat(after(() -> start(twin), () -> node.jobs().enqueue(this.unique)).created()).isTrue();
	}

	@Test
	void requestMergesIfItsTwinWentBackToWaitMeanwhile() {
		long twin = start(node.enqueue(this.unique));
		assertThat(after(() -> end(twin, "RETRIED"), () -> node.jobs().enqueue(this.unique)))
			.isEqualTo(new EnqueuedJob(twin, false));
	}

	@Test
	void childGoesOnIfItsParentSucceededMeanwhile() {
		long parent = start(node.enqueue(this.plain));
		long child = after(() -> succeed(parent), () -> node.enqueue(this.plain.dependsOn(parent)));
		assertThat(resolvedState(child)).isEqualTo(JobState.READY);
	}

	@Test
	void cancelReachesAJobThatMovedMeanwhile() {
		long started = node.enqueue(this.plain);
		assertThat(after(() -> start(started), () -> node.jobs().cancel(started))).isTrue();
		long sentBack = start(node.enqueue(this.plain));
		assertThat(after(() -> end(sentBack, "RETRIED"), () -> node.jobs().cancel(sentBack))).isTrue();
		assertThat(cluster.database().count("pgbroker.waiting_job WHERE type = ?", this.type)).isZero();
	}

	@Test
	void cancelLeavesAJobThatSucceededMeanwhile() {
		long id = start(node.enqueue(this.plain));
		assertThat(after(() -> succeed(id), () -> node.jobs().cancel(id))).isFalse();
	}

	@Test
	void cancelReachesAChildThatCameMeanwhile() {
		long parent = node.enqueue(this.plain);
		after(() -> node.enqueue(this.plain.dependsOn(parent)), () -> node.jobs().cancel(parent));
		assertThat(resolvedState(parent + 1)).isEqualTo(JobState.CANCELLED);
	}

	@Test
	void jobThatWasRetriedMeanwhileIsNotRetriedAgain() {
		long id = failed(this.plain);
		assertThat(after(() -> node.jobs().retry(id), () -> node.jobs().retry(id))).isFalse();
	}

	@Test
	void retryDoesNotGiveWayToATwinThatEndedMeanwhile() {
		long id = failed(this.unique);
		long twin = node.enqueue(this.unique);
		after(() -> succeed(start(twin)), () -> node.jobs().retry(id));
		assertThat(resolvedState(id)).isEqualTo(JobState.READY);
	}

	@Test
	void twinOfARetriedJobTakesOverAChildThatCameMeanwhile() {
		long id = failed(this.unique);
		long twin = node.enqueue(this.unique);
		after(() -> node.enqueue(this.plain.dependsOn(id)), () -> node.jobs().retry(id));
		assertThat(resolvedState(id)).isEqualTo(JobState.CANCELLED);
		succeed(start(twin));
		assertThat(resolvedState(twin + 1)).isEqualTo(JobState.READY);
	}

	@Test
	void cancelOfAGroupReachesMembersThatCameMeanwhile() {
		long group = this.transactions.execute((status) -> this.groups.open("g", null, null));
		node.enqueue(this.plain.group(group));
		assertThat(after(() -> node.jobs().enqueueAll(Collections.nCopies(50, this.plain.group(group))),
				() -> this.groups.cancel(group)))
			.isTrue();
		assertThat(this.groups.find(group).orElseThrow().cancelled()).isEqualTo(51);
	}

	@Test
	void groupWaitsForAMemberThatCameJustBeforeTheSeal() {
		long group = this.groups.open("g", null, null);
		after(() -> node.enqueue(this.plain.group(group)), () -> this.groups.seal(group));
		resolve();
		assertThat(this.groups.find(group).orElseThrow().completedAt()).isNull();
		succeed(start(group + 1));
		resolve();
		assertThat(this.groups.find(group).orElseThrow().completedAt()).isNotNull();
		assertThat(cluster.database().count("pgbroker.group_addition WHERE group_id = ?", group)).isZero();
	}

	@Test
	void groupThatWasSealedOrCancelledMeanwhileTakesNoMember() {
		long sealed = this.groups.open("g", null, null);
		assertThatExceptionOfType(InvalidJobException.class)
			.isThrownBy(() -> after(() -> this.groups.seal(sealed), () -> node.enqueue(this.plain.group(sealed))));
		long cancelled = this.groups.open("g", null, null);
		assertThatExceptionOfType(InvalidJobException.class).isThrownBy(
				() -> after(() -> this.groups.cancel(cancelled), () -> node.enqueue(this.plain.group(cancelled))));
	}

	@Test
	void retryFailedLeavesAMemberThatWasCancelledMeanwhile() {
		long group = this.groups.open("g", null, null);
		long member = failed(this.plain.group(group));
		failed(this.plain.group(group));
		assertThat(after(() -> node.jobs().cancel(member), () -> this.groups.retryFailed(group))).isOne();
	}

	@Test
	void scheduleCallsMeetWhatChangedMeanwhile() {
		ScheduleRequest hourly = ScheduleRequest.fixedRate(this.type, HOUR, this.plain);
		assertThat(after(() -> this.schedules.create(hourly), () -> this.schedules.create(hourly))).isFalse();
		after(() -> this.schedules.pause(this.type), () -> this.schedules.resume(this.type));
		assertThat(this.schedules.find(this.type).orElseThrow().state()).isEqualTo(JobSchedule.State.ACTIVE);
		after(() -> this.schedules.pause(this.type), () -> {
			this.schedules.replace(hourly);
			return true;
		});
		assertThat(this.schedules.find(this.type).orElseThrow().state()).isEqualTo(JobSchedule.State.PAUSED);
		assertThat(after(() -> this.schedules.delete(this.type), () -> this.schedules.trigger(this.type)))
			.isEqualTo(Optional.empty());
		this.schedules.create(hourly);
		assertThat(after(() -> this.schedules.delete(this.type), () -> this.schedules.delete(this.type))).isFalse();
	}

	/**
	 * If any of these read what the other writes, one serializable commit would fail.
	 */
	@Test
	void producersOfUnrelatedJobsAndMessagesDoNotConflict() {
		long group = this.groups.open("g", null, null);
		long oldParent = node.jobs().enqueueAll(Collections.nCopies(1_000, this.plain)).get(0).id();
		Runnable produce = () -> {
			String key = UUID.randomUUID().toString();
			node.enqueue(this.plain);
			node.enqueue(this.plain.uniqueKey(key));
			node.jobs()
				.enqueueAll(List.of(this.plain.debounce("d" + key, HOUR, HOUR), this.plain.idempotencyKey(key, HOUR)));
			node.enqueue(this.plain.group(group));
			node.enqueue(this.plain.dependsOn(oldParent));
			node.bean(OutboxTemplate.class).send("topic", key, "value");
		};
		this.transactions.executeWithoutResult((outer) -> {
			produce.run();
			CompletableFuture.runAsync(() -> this.transactions.executeWithoutResult((inner) -> produce.run())).join();
			produce.run();
		});
		assertThat(cluster.database().count("pgbroker.job WHERE type = ?", this.type)).isEqualTo(1_018);
	}

	private <T> T after(Runnable change, Supplier<T> call) {
		try {
			return this.transactions.execute((status) -> {
				node.jdbc().execute("SELECT 1");
				CompletableFuture.runAsync(change).join();
				return call.get();
			});
		}
		catch (ConcurrencyFailureException ex) {
			assertThat(this.transactions.getIsolationLevel()).isNotEqualTo(Isolation.READ_COMMITTED.value());
			return this.transactions.execute((status) -> call.get());
		}
	}

	private long failed(JobRequest request) {
		long id = start(node.enqueue(request));
		end(id, "FAILED");
		return id;
	}

	private static long start(long id) {
		assertThat(node.jdbc().update("DELETE FROM pgbroker.ready WHERE id = ?", id)).isOne();
		return id;
	}

	private static void succeed(long id) {
		node.jdbc().queryForList("SELECT pgbroker.succeed(ARRAY[?], '{0}')", id);
	}

	private static void end(long id, String outcome) {
		node.jdbc()
			.queryForList("""
					SELECT pgbroker.requeue(ARRAY[?], '{0}', ARRAY[?], '{1h}', ARRAY[?::jsonb], NULL, NULL, false)""",
					id, outcome, "{\"type\": \"E\", \"message\": \"\", \"stackTrace\": \"\"}");
	}

	private static JobState resolvedState(long id) {
		resolve();
		return node.job(id).state();
	}

	private static void resolve() {
		while (cluster.database().count("pgbroker.recheck WHERE due_at <= pgbroker.now()") > 0) {
			node.jdbc().execute("SELECT pgbroker.resolve(500)");
		}
	}

}
