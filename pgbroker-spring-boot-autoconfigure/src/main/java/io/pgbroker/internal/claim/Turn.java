package io.pgbroker.internal.claim;

import java.util.List;

import io.pgbroker.internal.claim.ClaimStore.Range;

/**
 * One tenant's share of a claim, and the lanes that may fill it.
 *
 * @param calls its share of the queue's room
 * @param poolCalls how many of those may be of transactional handlers
 */
record Turn(String tenant, int calls, int poolCalls, List<Range> ranges) {
}
