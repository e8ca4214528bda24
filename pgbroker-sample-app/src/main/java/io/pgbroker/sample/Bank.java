package io.pgbroker.sample;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import org.springframework.stereotype.Component;

/**
 * Stands in for a payment service that sometimes fails: it refuses the first charge for
 * each piano, and every charge for a yacht.
 */
@Component
class Bank {

	private final Set<Long> underReview = ConcurrentHashMap.newKeySet();

	String charge(Order order) {
		if (order.product() == Product.YACHT) {
			throw new DeclinedException(order);
		}
		if (order.product() == Product.PIANO && this.underReview.add(order.id())) {
			throw new IllegalStateException("The bank is still reviewing order " + order.id());
		}
		this.underReview.remove(order.id());
		return "payment-" + order.id();
	}

}
