package io.pgbroker.internal.schema;

/**
 * What start-up does about the schema.
 */
public enum MigrationMode {

	/**
	 * Install or upgrade it if needed, then check it.
	 */
	MIGRATE,

	/**
	 * Check it, and change nothing.
	 */
	VALIDATE,

	/**
	 * Trust it.
	 */
	NONE

}
