package io.pgbroker.store;

/**
 * One claim of one job. It is the job's current run only while the job has this token.
 */
public record Run(long id, int token) {
}
