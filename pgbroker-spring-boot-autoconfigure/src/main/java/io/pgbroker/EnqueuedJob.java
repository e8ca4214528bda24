package io.pgbroker;

/**
 * The result of an enqueue.
 *
 * @param id the job's id
 * @param created whether the request made a new job, rather than merging with another
 */
public record EnqueuedJob(long id, boolean created) {
}
