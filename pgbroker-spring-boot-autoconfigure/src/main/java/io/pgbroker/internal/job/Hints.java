package io.pgbroker.internal.job;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

import io.pgbroker.internal.jdbc.Columns;
import org.jspecify.annotations.Nullable;

/**
 * Where a change to the tables has left something to do. Any number of hints merge into a
 * few spans for each lane, and losing one only delays its work until the next poll. Not
 * thread-safe.
 */
public final class Hints {

	private final Map<Lane, Spans> ready = new HashMap<>();

	private @Nullable Instant scheduled;

	private final Set<Event> events = EnumSet.noneOf(Event.class);

	public static Hints of(Event event) {
		Hints hints = new Hints();
		hints.add(event);
		return hints;
	}

	/**
	 * These jobs are ready from this position on, as far as its own rank goes.
	 * {@link Position#HEAD} stands for all of them.
	 */
	public void addReady(Lane jobs, Position position) {
		addReady(jobs, Spans.at(position));
	}

	public void addReady(Lane jobs, Spans spans) {
		this.ready.merge(jobs, spans, Spans::plus);
	}

	/**
	 * A scheduled job is due at this time.
	 */
	public void addScheduled(@Nullable Instant runAt) {
		if (runAt != null && (this.scheduled == null || runAt.isBefore(this.scheduled))) {
			this.scheduled = runAt;
		}
	}

	public void add(Event event) {
		this.events.add(event);
	}

	/**
	 * Add a row of the kind that {@code claim/poll.sql} describes.
	 */
	public Hints add(ResultSet row) throws SQLException {
		switch (row.getString("kind")) {
			case "READY" -> addReady(Lane.read(row), Position.read(row));
			case "ONWARD" -> addReady(Lane.read(row), Spans.of(Span.onward(Position.read(row))));
			case "SCHEDULED" -> addScheduled(Columns.instant(row, "run_at"));
			case "CANCELLED" -> add(Event.RUNNING_JOB_CANCELLED);
			case "RECHECK" -> add(Event.RECHECK);
			// A newer schema may have more kinds, which are for newer nodes.
			default -> {
			}
		}
		return this;
	}

	public void addAll(Hints other) {
		other.ready.forEach(this::addReady);
		addScheduled(other.scheduled);
		this.events.addAll(other.events);
	}

	public Map<Lane, Spans> ready() {
		return Collections.unmodifiableMap(this.ready);
	}

	public @Nullable Instant scheduled() {
		return this.scheduled;
	}

	public boolean has(Event event) {
		return this.events.contains(event);
	}

	public boolean isEmpty() {
		return this.ready.isEmpty() && this.scheduled == null && this.events.isEmpty();
	}

	/**
	 * A change whose details its subscribers read from the tables.
	 */
	public enum Event {

		RUNNING_JOB_CANCELLED, SCHEDULE_CHANGED, MESSAGE_SENT,

		/**
		 * A parent has ended, or a job or group has begun to wait for one.
		 */
		RECHECK,

		/**
		 * Anything may have become ready.
		 */
		POLL

	}

}
