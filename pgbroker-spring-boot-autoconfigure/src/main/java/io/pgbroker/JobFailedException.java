package io.pgbroker;

/**
 * Thrown by {@link JobTemplate#await} and {@link JobContext#join(long, Class)} when the
 * job failed or was cancelled.
 */
public class JobFailedException extends RuntimeException {

	private final transient Job job;

	private final boolean child;

	public JobFailedException(Job job) {
		this(job, false);
	}

	/**
	 * Create an exception.
	 * @param job the job, as it was when it had ended
	 * @param child whether it is a child of the job that gets this
	 */
	public JobFailedException(Job job, boolean child) {
		super("Job " + job.id() + " of type '" + job.type() + "' ended " + job.state());
		this.job = job;
		this.child = child;
	}

	/**
	 * Return whether a child has failed. Every attempt of its parent would get this
	 * again, so the parent is not retried for it.
	 * @return {@code true} if {@code join} or {@code call} threw this
	 */
	public boolean isChild() {
		return this.child;
	}

	public Job getJob() {
		return this.job;
	}

}
