package io.pgbroker;

/**
 * Thrown by {@link JobTemplate#await} when the job failed or was cancelled.
 */
public class JobFailedException extends RuntimeException {

	private final transient Job job;

	public JobFailedException(Job job) {
		super("Job " + job.id() + " of type '" + job.type() + "' ended " + job.state());
		this.job = job;
	}

	public Job getJob() {
		return this.job;
	}

}
