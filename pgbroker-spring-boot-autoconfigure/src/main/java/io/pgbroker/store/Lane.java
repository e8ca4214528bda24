package io.pgbroker.store;

/**
 * The ready jobs of one type and tenant.
 *
 * @param tenant empty for no tenant, as everywhere in this package
 */
public record Lane(String type, String tenant) {

	/**
	 * The lane of the jobs that have no tenant. It also stands for all lanes of a type
	 * that has limits.
	 */
	public static Lane of(String type) {
		return new Lane(type, "");
	}

}
