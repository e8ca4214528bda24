package io.pgbroker.test;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

import io.pgbroker.Job;
import io.pgbroker.JobState;
import io.pgbroker.JobType;
import io.pgbroker.internal.enqueue.JobEncoder;
import io.pgbroker.internal.job.JobStore;
import io.pgbroker.internal.job.NewSignal;
import io.pgbroker.internal.transaction.CallerTransactions;
import org.assertj.core.api.AssertProvider;

import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.Assert;

/**
 * A test's hand on the queue, from {@link AutoConfigureTestJobs}. Pass it to AssertJ's
 * {@code assertThat}. It sees the jobs of all tenants, and those that the test's open
 * transaction has enqueued. Not thread-safe.
 */
public final class TestJobs implements AssertProvider<TestJobsAssert> {

	private final ManualQueue queue;

	private final CallerTransactions transactions;

	private final JobEncoder encoder;

	TestJobs(ManualQueue queue, CallerTransactions transactions, JobEncoder encoder) {
		this.queue = queue;
		this.transactions = transactions;
		this.encoder = encoder;
	}

	/**
	 * Run every job that is due, and those that then fall due, on this thread. A
	 * handler's exception is recorded on its job, as ever. A handler's {@code timeout}
	 * does not apply.
	 * @return how many attempts ran
	 */
	public int drain() {
		return this.transactions.tenants().outsideContext(this.queue::drain);
	}

	/**
	 * Let time pass, and run each delayed job, retry and firing when its time comes. So
	 * too each handler whose sleep ends, or whose wait for a signal times out.
	 * @param time how much
	 * @return how many attempts ran
	 */
	public int advance(Duration time) {
		return this.transactions.tenants().outsideContext(() -> this.queue.advance(forward(time)));
	}

	/**
	 * Let time pass and run nothing, as while the application is down.
	 * @param time how much
	 */
	public void skip(Duration time) {
		this.queue.skip(forward(time));
	}

	/**
	 * Send a signal to the one live job that has an equal payload, whatever its tenant.
	 * The job reads it at the next {@link #drain} or {@link #advance}.
	 * @param payload an instance of a {@link JobType @JobType} class
	 * @param name the signal's name
	 * @param value what the handler gets
	 * @throws IllegalStateException if there is no such job, or more than one
	 */
	public void signal(Object payload, String name, Object value) {
		String type = typeOf(payload.getClass());
		long[] ids = all().stream()
			.filter((job) -> job.state() != JobState.SUCCEEDED && job.state() != JobState.CANCELLED)
			.filter((job) -> job.type().equals(type) && payload.equals(decode(job, payload.getClass())))
			.mapToLong(Job::id)
			.toArray();
		Assert.state(ids.length == 1, () -> "The signal '" + name + "' needs one live job with the payload " + payload
				+ ", and there are " + ids.length);
		NewSignal signal = this.encoder.encodeSignal(name, value, null);
		this.transactions.writeAs(null, (sql, hints) -> new JobStore(sql).signal(ids, signal, hints));
	}

	private static Duration forward(Duration time) {
		Assert.isTrue(!time.isNegative(), "Time only moves forward");
		return time;
	}

	/**
	 * Return the queue's time, which also moves by itself.
	 * @return the time
	 */
	public Instant now() {
		return this.queue.now();
	}

	/**
	 * Return every job of this test, in any state.
	 * @return the jobs, oldest first
	 */
	public List<Job> all() {
		return this.transactions.readAs(null,
				(sql) -> new TestStore(sql).jobIds()
					.stream()
					.flatMap((id) -> new JobStore(sql).find(id).stream())
					.toList());
	}

	/**
	 * Return the payloads of one class.
	 * @param <T> the class
	 * @param type a {@link JobType @JobType} class
	 * @return the payloads, oldest first
	 */
	public <T> List<T> payloads(Class<T> type) {
		String name = typeOf(type);
		return all().stream().filter((job) -> job.type().equals(name)).map((job) -> decode(job, type)).toList();
	}

	<T> T decode(Job job, Class<T> type) {
		return this.encoder.payloads().decode(job.payload().bytes(), type);
	}

	static String typeOf(Class<?> payload) {
		JobType type = AnnotatedElementUtils.findMergedAnnotation(payload, JobType.class);
		Assert.isTrue(type != null, () -> payload.getName() + " has no @JobType. Use ofType with the type's name.");
		return type.value().strip();
	}

	@Override
	public TestJobsAssert assertThat() {
		return new TestJobsAssert(this);
	}

}
