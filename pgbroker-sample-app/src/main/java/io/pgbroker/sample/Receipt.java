package io.pgbroker.sample;

/**
 * The ids of an order and of the job that confirms it, or that waits for its approval.
 */
record Receipt(long orderId, long jobId) {
}
