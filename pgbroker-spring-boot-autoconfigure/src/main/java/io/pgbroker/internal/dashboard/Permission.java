package io.pgbroker.internal.dashboard;

/**
 * What a visitor of the dashboard may do.
 */
public enum Permission {

	/**
	 * Nothing.
	 */
	NONE,

	/**
	 * See every page.
	 */
	READ,

	/**
	 * Also make changes.
	 */
	WRITE

}
