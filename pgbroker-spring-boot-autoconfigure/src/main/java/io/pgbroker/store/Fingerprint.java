package io.pgbroker.store;

/**
 * What tells pgbroker's tables in one database from any others.
 *
 * @param tables the identifiers of the cluster, the database and the tables, which a
 * physical copy shares
 * @param started when the server was started, which tells such a copy apart
 * @param replica whether the server only replays what another has written
 */
public record Fingerprint(String tables, String started, boolean replica) {

}
