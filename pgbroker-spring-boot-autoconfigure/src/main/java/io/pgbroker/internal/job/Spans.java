package io.pgbroker.internal.job;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * The parts of a {@link Lane} that may have ready jobs. Each priority's claimed jobs
 * leave dead rows ahead of its waiting ones, so with only one position to start from, an
 * urgent job would send the next claim through the dead rows of all lower priorities.
 *
 * @param list in the lane's order, and no two with a rank in common
 */
public record Spans(List<Span> list) {

	public static final Spans ALL = at(Position.HEAD);

	/**
	 * Any more are joined to the last, which is the one that claims reach least often.
	 * {@code claim/poll.sql} has the same number.
	 */
	private static final int MAX_SPANS = 8;

	public static Spans of(Span span) {
		return new Spans(List.of(span));
	}

	public static Spans at(Position position) {
		return of(Span.at(position));
	}

	public Position first() {
		return this.list.get(0).from();
	}

	public Spans plus(Spans other) {
		if (other.list.size() == 1 && covers(other.list.get(0))) {
			return this;
		}
		List<Span> all = new ArrayList<>(this.list);
		all.addAll(other.list);
		all.sort(Comparator.comparing(Span::from));
		List<Span> joined = new ArrayList<>();
		for (Span span : all) {
			int last = joined.size() - 1;
			if (last >= 0 && (span.from().rank() <= joined.get(last).lastRank() || joined.size() == MAX_SPANS)) {
				joined.set(last, joined.get(last).join(span));
			}
			else {
				joined.add(span);
			}
		}
		return new Spans(List.copyOf(joined));
	}

	private boolean covers(Span other) {
		for (Span span : this.list) {
			if (span.covers(other)) {
				return true;
			}
		}
		return false;
	}

	/**
	 * Return spans that start exactly at this position, and have all that these have
	 * after it.
	 */
	public Spans startingAt(Position position) {
		List<Span> rest = new ArrayList<>(List.of(Span.at(position)));
		for (Span span : this.list) {
			if (span.from().rank() > position.rank()) {
				rest.add(span);
			}
			else if (span.lastRank() > position.rank()) {
				rest.set(0, rest.get(0).join(span));
			}
		}
		return new Spans(List.copyOf(rest));
	}

}
