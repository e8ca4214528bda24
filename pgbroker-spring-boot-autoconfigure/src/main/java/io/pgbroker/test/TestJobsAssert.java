package io.pgbroker.test;

import io.pgbroker.Job;
import io.pgbroker.JobState;
import io.pgbroker.JobType;
import org.assertj.core.api.AbstractAssert;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ListAssert;
import org.assertj.core.api.ObjectAssert;

/**
 * Assertions on the jobs that a test has enqueued, whatever has become of them since.
 */
public final class TestJobsAssert extends AbstractAssert<TestJobsAssert, TestJobs> {

	TestJobsAssert(TestJobs jobs) {
		super(jobs, TestJobsAssert.class);
	}

	/**
	 * Assert that there is a job with an equal payload.
	 * @param payload an instance of a {@link JobType @JobType} class
	 * @return this
	 */
	public TestJobsAssert hasEnqueued(Object payload) {
		Assertions.<Object>assertThat(this.actual.payloads(payload.getClass()))
			.as("payloads of type '%s'", TestJobs.typeOf(payload.getClass()))
			.contains(payload);
		return this;
	}

	/**
	 * Assert that there is no job of a payload's type.
	 * @param type a {@link JobType @JobType} class
	 * @return this
	 */
	public TestJobsAssert hasNotEnqueued(Class<?> type) {
		ofType(TestJobs.typeOf(type)).isEmpty();
		return this;
	}

	/**
	 * Assert that the one job with an equal payload is in a state.
	 * @param payload an instance of a {@link JobType @JobType} class
	 * @param state the state
	 * @return this
	 */
	public TestJobsAssert hasJobIn(JobState state, Object payload) {
		job(payload).satisfies((job) -> Assertions.assertThat(job.state()).as("state of %s", job).isEqualTo(state));
		return this;
	}

	/**
	 * Go on with the one job that has an equal payload.
	 * @param payload an instance of a {@link JobType @JobType} class
	 * @return an assertion on the job
	 */
	public ObjectAssert<Job> job(Object payload) {
		hasEnqueued(payload);
		return ofType(TestJobs.typeOf(payload.getClass()))
			.filteredOn((job) -> payload.equals(this.actual.decode(job, payload.getClass())))
			.singleElement();
	}

	/**
	 * Go on with the jobs of a type.
	 * @param type the type's name
	 * @return an assertion on the jobs, oldest first
	 */
	public ListAssert<Job> ofType(String type) {
		return Assertions.assertThat(this.actual.all().stream().filter((job) -> job.type().equals(type)).toList())
			.as("jobs of type '%s'", type);
	}

}
