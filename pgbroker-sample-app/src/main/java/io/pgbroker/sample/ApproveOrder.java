package io.pgbroker.sample;

import io.pgbroker.JobKey;
import io.pgbroker.JobType;

@JobType("order.approve")
record ApproveOrder(@JobKey long orderId, Product product, int quantity) {
}
