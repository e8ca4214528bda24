package io.pgbroker.store;

import java.util.List;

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

	public void pause(boolean queue, String name) {
		this.sql.execute("INSERT INTO pgbroker.pause (is_queue, name) VALUES (?, ?) ON CONFLICT DO NOTHING", queue,
				name);
	}

	public void resume(boolean queue, String name) {
		this.sql.execute("DELETE FROM pgbroker.pause WHERE is_queue = ? AND name = ?", queue, name);
	}

	public List<String> paused(boolean queues) {
		return this.sql.query("SELECT name FROM pgbroker.pause WHERE is_queue = ?", (row, index) -> row.getString(1),
				queues);
	}

	public void override(String type, JobLimits limits) {
		this.sql.execute("""
				INSERT INTO pgbroker.gate (type, override) VALUES (?, ?::jsonb)
				ON CONFLICT (type) DO UPDATE SET override = excluded.override""", type, Limits.json(limits).toString());
	}

	public void removeOverride(String type) {
		this.sql.execute("UPDATE pgbroker.gate SET override = NULL WHERE type = ?", type);
	}

	public List<StuckKey> stuckKeys(String type) {
		return this.sql.query("""
				SELECT key, id FROM pgbroker.slot JOIN pgbroker.failed USING (id) JOIN pgbroker.gate USING (type)
				WHERE type = ? AND declared @> '{"ordered": true}' AND NOT declared @> '{"skipFailed": true}'
				ORDER BY id LIMIT 1000""", (row, index) -> new StuckKey(row.getString(1), row.getLong(2)), type);
	}

}
