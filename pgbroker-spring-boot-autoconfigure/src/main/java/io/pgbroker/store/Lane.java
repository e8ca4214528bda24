package io.pgbroker.store;

/**
 * The ready jobs of one type and tenant.
 *
 * @param tenant empty for no tenant, as everywhere in this package
 */
public record Lane(String type, String tenant) {

	public static Lane of(String type) {
		return new Lane(type, "");
	}

	/**
	 * Return what stands for all lanes of a type that has limits. Its gate has the
	 * tenants take turns, so it must not wait in any one tenant's turn, and gets a name
	 * that no tenant can have.
	 */
	public Lane gate() {
		return this.tenant.isEmpty() ? this : new Lane(this.type, '\1' + this.type);
	}

}
