package io.pgbroker.sample;

/**
 * The ids of an order and of the job that confirms it.
 */
record Receipt(long orderId, long jobId) {
}
