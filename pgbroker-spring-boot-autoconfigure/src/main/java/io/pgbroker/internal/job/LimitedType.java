package io.pgbroker.internal.job;

/**
 * The jobs of all tenants of a type that has limits. The database has those tenants take
 * turns, so a node must not make the type wait for any one tenant's turn.
 */
public record LimitedType(String type) implements Claimable {

}
