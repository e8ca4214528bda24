package io.pgbroker.internal.execution;

import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

import io.pgbroker.Job;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.job.JobStore;
import io.pgbroker.internal.job.Outcome;
import io.pgbroker.internal.job.RunError;
import io.pgbroker.internal.job.RunId;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.BeforeProperty;
import net.jqwik.api.statistics.Statistics;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Plays random histories against the store and against a model of the state diagram. Any
 * run that was ever claimed may report at any time, as often as it likes.
 */
class JobStateMachineTests {

	private static final RunError ERROR = new RunError("java.lang.IllegalStateException", "", null, null, "");

	private static final Duration LATER = Duration.ofDays(1);

	private final Map<Long, Model> jobs = new LinkedHashMap<>();

	private final List<RunId> runs = new ArrayList<>();

	private TestDatabase database;

	private Connection connection;

	private Sql sql;

	@BeforeProperty
	void connect() throws Exception {
		this.database = TestDatabase.installed();
		this.connection = this.database.dataSource().getConnection();
		this.sql = new Database(this.database.dataSource(), "pgbroker", false).committingOn(this.connection);
	}

	@AfterProperty
	void disconnect() throws Exception {
		this.connection.close();
		this.database.close();
	}

	@Property(tries = 80, seed = "1")
	void storeFollowsTheStateDiagram(@ForAll("histories") List<Step> history) {
		this.jobs.clear();
		this.runs.clear();
		this.sql.execute("TRUNCATE pgbroker.job, pgbroker.ready, pgbroker.scheduled, pgbroker.failed, pgbroker.lease");
		apply(new Step(Action.ENQUEUE, 0));
		for (Step step : history) {
			apply(step);
			this.jobs.forEach((id, model) -> {
				Job job = new JobStore(this.sql).find(id).orElseThrow();
				assertThat(List.of(job.state(), job.attempt(), job.errors().size())).as("job %d after %s", id, step)
					.containsExactly(model.state, model.attempt, model.errors);
				Statistics.collect(job.state());
			});
		}
		Statistics.coverage(
				(coverage) -> List
					.of(JobState.SCHEDULED, JobState.READY, JobState.RUNNING, JobState.SUCCEEDED, JobState.FAILED,
							JobState.CANCELLED)
					.forEach((state) -> coverage.check(state).count((count) -> count > 100)));
	}

	@Provide
	Arbitrary<List<Step>> histories() {
		return Combinators.combine(Arbitraries.of(Action.class), Arbitraries.integers().between(0, 3))
			.as(Step::new)
			.list()
			.ofMinSize(20)
			.ofMaxSize(50);
	}

	private void apply(Step step) {
		switch (step.action()) {
			case ENQUEUE -> enqueue(null);
			case ENQUEUE_DELAYED -> enqueue(LATER);
			case CLAIM -> claim();
			case SUCCEED -> report(step, Outcome.SUCCEEDED, JobState.SUCCEEDED);
			case RETRY_NOW -> report(step, Outcome.retried(Duration.ZERO, ERROR, Outcome.Wait.POLICY), JobState.READY);
			case SNOOZE -> report(step, Outcome.snoozed(LATER), JobState.SCHEDULED);
			case FAIL -> report(step, Outcome.failed(ERROR, null), JobState.FAILED);
			case HAND_BACK -> report(step, Outcome.HANDED_BACK, JobState.READY);
			case RESCUE -> rescue();
			case CANCEL -> cancel(step.pick(List.copyOf(this.jobs.keySet())));
			case RETRY_BY_HAND -> retry(step.pick(List.copyOf(this.jobs.keySet())));
		}
	}

	private void enqueue(Duration delay) {
		long id = this.sql.queryOne("SELECT pgbroker.enqueue('type', delay => ?::interval)",
				(row, index) -> row.getLong(1), Objects.toString(delay, null));
		Model model = new Model();
		model.state = (delay != null) ? JobState.SCHEDULED : JobState.READY;
		this.jobs.put(id, model);
	}

	private void claim() {
		this.sql.execute("SELECT pgbroker.promote('epoch', 100)");
		List<Long> ready = this.jobs.keySet()
			.stream()
			.filter((id) -> this.jobs.get(id).state == JobState.READY)
			.toList();
		UUID node = UUID.randomUUID();
		List<Map.Entry<RunId, Integer>> claimed = this.sql.query("""
				SELECT pgbroker.claim(?, 1, '{type}', '{-1}', '{-infinity}', '{0}', '{100}');
				SELECT id, token, attempt + 1 FROM pgbroker.leased_jobs(?, 1, 0, 0)""",
				(row, index) -> Map.entry(new RunId(row.getLong(1), row.getInt(2)), row.getInt(3)), node, node);
		assertThat(claimed).extracting((job) -> job.getKey().id()).containsExactlyInAnyOrderElementsOf(ready);
		for (Map.Entry<RunId, Integer> job : claimed) {
			Model model = this.jobs.get(job.getKey().id());
			model.state = JobState.RUNNING;
			model.attempt++;
			model.run = job.getKey();
			assertThat(job.getValue()).isEqualTo(model.attempt);
			assertThat(this.runs).as("a token is never used twice").doesNotContain(model.run);
			this.runs.add(model.run);
		}
	}

	private void report(Step step, Outcome outcome, JobState next) {
		if (this.runs.isEmpty()) {
			return;
		}
		RunId run = step.pick(this.runs);
		Model model = this.jobs.get(run.id());
		boolean current = model.state == JobState.RUNNING && run.equals(model.run);
		RunStore store = new RunStore(this.sql);
		assertThat(store.stillOpen(List.of(run)).contains(run)).isEqualTo(current);
		List<RunTime> times = List.of(new RunTime(UUID.randomUUID(), System.nanoTime(), System.nanoTime()));
		int recorded = (next == JobState.SUCCEEDED) ? store.succeed(List.of(run), List.of(outcome), times, new Hints())
				: store.requeue(List.of(run), List.of(outcome), times, new Hints());
		assertThat(recorded).isEqualTo(current ? 1 : 0);
		if (current) {
			model.state = next;
			model.errors += (outcome.error() != null) ? 1 : 0;
			model.attempt -= (outcome.error() != null || next == JobState.SUCCEEDED) ? 0 : 1;
		}
	}

	private void rescue() {
		// No claimer has a row in the node table, so all of them count as dead.
		this.sql.execute("SELECT pgbroker.rescue(gen_random_uuid(), '1 day', '{}', 0, 100)");
		assertThat(this.sql.query("SELECT FROM pgbroker.lease", (row, index) -> index)).isEmpty();
		for (Model model : this.jobs.values()) {
			if (model.state == JobState.RUNNING) {
				model.state = JobState.READY;
				model.attempt--;
			}
		}
	}

	private void cancel(long id) {
		Model model = this.jobs.get(id);
		boolean live = model.state != JobState.SUCCEEDED && model.state != JobState.CANCELLED;
		Hints hints = new Hints();
		assertThat(new JobStore(this.sql).cancel(id, hints)).isEqualTo(live);
		assertThat(hints.has(Hints.Event.RUNNING_JOB_CANCELLED)).isEqualTo(model.state == JobState.RUNNING);
		model.state = live ? JobState.CANCELLED : model.state;
	}

	private void retry(long id) {
		Model model = this.jobs.get(id);
		assertThat(new JobStore(this.sql).retry(id, new Hints())).isEqualTo(model.state == JobState.FAILED);
		if (model.state == JobState.FAILED) {
			model.state = JobState.READY;
			model.attempt = 0;
		}
	}

	enum Action {

		ENQUEUE, ENQUEUE_DELAYED, CLAIM, SUCCEED, RETRY_NOW, SNOOZE, FAIL, HAND_BACK, RESCUE, CANCEL, RETRY_BY_HAND

	}

	record Step(Action action, int fromTheEnd) {

		<T> T pick(List<T> candidates) {
			return candidates.get(Math.max(0, candidates.size() - 1 - this.fromTheEnd));
		}

	}

	private static final class Model {

		JobState state;

		int attempt;

		int errors;

		RunId run;

	}

}
