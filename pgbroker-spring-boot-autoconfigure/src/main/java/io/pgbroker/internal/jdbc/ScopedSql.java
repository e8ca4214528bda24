package io.pgbroker.internal.jdbc;

import java.util.function.Function;

import org.jspecify.annotations.Nullable;

/**
 * Runs statements for a tenant, or as the worker. The transaction may be the
 * application's, so what a statement needs is set just before it and undone just after,
 * in the same round trip.
 *
 * @param enforced whether row-level security needs to be told
 * @param roles set if the transaction has taken a handler's role
 */
public record ScopedSql(Sql delegate, @Nullable String scope, boolean enforced, @Nullable Roles roles) implements Sql {

	@Override
	public <T> T read(String sql, Results.Reader<T> reader, @Nullable Object... args) {
		if (!this.enforced && this.roles == null) {
			return this.delegate.read(sql, reader, args);
		}
		String text = "SELECT pg_catalog.set_config('pgbroker_tenancy.identity', ?, true);\n" + sql
				+ ";\nSET LOCAL pgbroker_tenancy.identity = ''";
		@Nullable Object[] all = new Object[args.length + 1];
		all[0] = (this.scope != null) ? "tenant:" + this.scope : "worker";
		System.arraycopy(args, 0, all, 1, args.length);
		return this.delegate.read((this.roles != null)
				? setRole(this.roles.own()) + ";\n" + text + ";\n" + setRole(this.roles.taken()) : text, reader, all);
	}

	private static String setRole(String role) {
		return "SET LOCAL ROLE \"" + role.replace("\"", "\"\"") + '"';
	}

	@Override
	public <T> T atomically(Function<Sql, T> work) {
		return this.delegate.atomically((sql) -> work.apply(new ScopedSql(sql, this.scope, this.enforced, this.roles)));
	}

	/**
	 * The role that a connection came with, and the one that a handler's transaction has
	 * taken.
	 */
	public record Roles(String own, String taken) {
	}

}
