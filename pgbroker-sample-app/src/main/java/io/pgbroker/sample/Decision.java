package io.pgbroker.sample;

/**
 * What a manager says to a large order.
 */
enum Decision {

	APPROVED, REJECTED

}
