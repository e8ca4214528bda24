package io.pgbroker.sample;

/**
 * The bank's final no, which no retry would change.
 */
class DeclinedException extends RuntimeException {

	DeclinedException(Order order) {
		super("The bank declines order " + order.id());
	}

}
