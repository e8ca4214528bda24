package io.pgbroker.internal.job;

/**
 * One claim of one job. It is the job's current run only while the job has this token.
 */
public record RunId(long id, int token) {
}
