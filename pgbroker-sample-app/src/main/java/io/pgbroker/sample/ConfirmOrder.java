package io.pgbroker.sample;

import io.pgbroker.JobKey;
import io.pgbroker.JobType;

@JobType("order.confirm")
record ConfirmOrder(@JobKey long orderId) {
}
