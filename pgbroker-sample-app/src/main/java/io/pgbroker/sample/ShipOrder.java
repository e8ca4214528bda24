package io.pgbroker.sample;

import io.pgbroker.JobKey;
import io.pgbroker.JobType;

@JobType("order.ship")
record ShipOrder(long orderId, @JobKey Product product) {
}
