package io.pgbroker.sample;

/**
 * Rolls an order back. It keeps the ids that the order and its job had, so that anyone
 * can look them up and see that both are gone.
 */
class OutOfStockException extends RuntimeException {

	private final Receipt receipt;

	OutOfStockException(Product product, Receipt receipt) {
		super(product + " is out of stock");
		this.receipt = receipt;
	}

	Receipt getReceipt() {
		return this.receipt;
	}

}
