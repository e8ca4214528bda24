package io.pgbroker.internal.job;

import org.springframework.util.Assert;

/**
 * A part of a {@link Lane}: from a position on, to the end of a rank.
 */
public record Span(Position from, int lastRank) {

	public Span {
		Assert.isTrue(from.rank() <= lastRank, "A span cannot end before it starts");
	}

	/**
	 * From this position to the end of the lane.
	 */
	public static Span onward(Position from) {
		return new Span(from, Integer.MAX_VALUE);
	}

	/**
	 * From this position to the end of its own rank, or the whole lane for
	 * {@link Position#HEAD}.
	 */
	public static Span at(Position from) {
		return from.equals(Position.HEAD) ? onward(from) : new Span(from, from.rank());
	}

	boolean covers(Span other) {
		return this.from.compareTo(other.from) <= 0 && other.lastRank <= this.lastRank;
	}

	/**
	 * Return one span that has both, and whatever lies between them.
	 */
	Span join(Span later) {
		return new Span(this.from, Math.max(this.lastRank, later.lastRank));
	}

}
