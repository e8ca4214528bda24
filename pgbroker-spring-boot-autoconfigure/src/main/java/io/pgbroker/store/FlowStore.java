package io.pgbroker.store;

import java.util.List;
import java.util.Set;

import io.pgbroker.JobAdmin.StuckKey;
import io.pgbroker.JobLimits;

/**
 * Pauses, and limits that are set at run time.
 */
public final class FlowStore {

	private final Sql sql;

	public FlowStore(Sql sql) {
		this.sql = sql;
	}

	public void pause(Paused kind, String name) {
		this.sql.execute("INSERT INTO pgbroker.pause (kind, name) VALUES (?, ?) ON CONFLICT DO NOTHING", kind.name(),
				name);
	}

	public void resume(Paused kind, String name) {
		this.sql.execute("DELETE FROM pgbroker.pause WHERE kind = ? AND name = ?", kind.name(), name);
	}

	public Set<String> paused(Paused kind) {
		return Set.copyOf(this.sql.query("SELECT name FROM pgbroker.pause WHERE kind = ?",
				(row, index) -> row.getString(1), kind.name()));
	}

	public void override(String type, JobLimits limits) {
		this.sql.execute("""
				INSERT INTO pgbroker.type_limit (type, override) VALUES (?, ?::jsonb)
				ON CONFLICT (type) DO UPDATE SET override = excluded.override""", type, Limits.json(limits).toString());
	}

	public void removeOverride(String type) {
		this.sql.execute("UPDATE pgbroker.type_limit SET override = NULL WHERE type = ?", type);
	}

	public List<StuckKey> stuckKeys(String type) {
		return this.sql.query(
				"""
						SELECT key, id FROM pgbroker.permit JOIN pgbroker.failed USING (id, type, tenant) JOIN pgbroker.type_limit USING (type)
						WHERE type = ? AND tenant = coalesce(?, tenant)
						  AND declared @> '{"ordered": true}' AND NOT declared @> '{"skipFailed": true}'
						ORDER BY id LIMIT 1000""",
				(row, index) -> new StuckKey(row.getString(1), row.getLong(2)), type, this.sql.scope());
	}

	/**
	 * What can be paused.
	 */
	public enum Paused {

		TYPE, QUEUE, TENANT

	}

}
