package io.pgbroker.sample;

import io.pgbroker.JobKey;
import io.pgbroker.JobType;

@JobType(ApproveOrder.TYPE)
record ApproveOrder(@JobKey long orderId, Product product, int quantity) {

	static final String TYPE = "order.approve";

}
