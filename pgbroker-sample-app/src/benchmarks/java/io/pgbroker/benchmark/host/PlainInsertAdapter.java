package io.pgbroker.benchmark.host;

import java.util.List;

import tools.jackson.databind.json.JsonMapper;

import org.springframework.jdbc.core.JdbcTemplate;

/**
 * No queue at all, but the least that one could cost: an insert of the payload.
 */
public class PlainInsertAdapter extends Peer {

	private final JdbcTemplate jdbc;

	PlainInsertAdapter(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
		jdbc.execute("create table plain (id bigint generated always as identity primary key, payload bytea not null)");
	}

	@Override
	public void enqueueAll(List<Payload> payloads) {
		payloads.forEach(this::enqueue);
	}

	@Override
	public void enqueue(Payload payload) {
		this.jdbc.update("insert into plain (payload) values (?)",
				(Object) JsonMapper.shared().writeValueAsBytes(payload));
	}

	@Override
	public void startWorkers() {
		throw new UnsupportedOperationException("A plain insert has no workers");
	}

}
