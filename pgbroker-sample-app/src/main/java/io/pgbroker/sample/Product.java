package io.pgbroker.sample;

/**
 * What the shop sells. Each product takes its order down a different path.
 */
enum Product {

	/**
	 * Confirmed at the first attempt.
	 */
	BOOK,

	/**
	 * Sold out, so its order rolls back.
	 */
	LAMP,

	/**
	 * So dear that the bank refuses the first charge, and the job is retried.
	 */
	PIANO,

	/**
	 * Declined for good, so its order is undone.
	 */
	YACHT

}
