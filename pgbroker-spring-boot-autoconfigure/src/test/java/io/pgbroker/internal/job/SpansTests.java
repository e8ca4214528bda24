package io.pgbroker.internal.job;

import java.time.Instant;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class SpansTests {

	@Test
	void eachRankStartsAtItsEarliestPosition() {
		Spans spans = at(2, 50).plus(at(1, 70)).plus(at(2, 40)).plus(at(1, 80));
		assertThat(spans.list()).containsExactly(new Span(position(1, 70), 1), new Span(position(2, 40), 2));
	}

	@Test
	void headStandsForEverything() {
		assertThat(at(2, 50).plus(Spans.ALL).plus(at(1, 70)).list()).containsExactly(Span.onward(Position.HEAD));
	}

	@Test
	void ranksPastTheSeventhShareOneSpan() {
		Spans spans = at(100, 1);
		for (int rank = 99; rank > 0; rank--) {
			spans = spans.plus(at(rank, 1));
		}
		assertThat(spans.list()).hasSize(8).endsWith(new Span(position(7, 1), 7), new Span(position(8, 1), 100));
	}

	@Test
	void movingOnDropsWhatLiesBehindAndKeepsTheRest() {
		Spans spans = at(1, 5).plus(Spans.of(new Span(position(2, 5), 4))).plus(at(6, 5));
		assertThat(spans.startingAt(position(3, 9)).list()).containsExactly(new Span(position(3, 9), 4),
				new Span(position(6, 5), 6));
	}

	/**
	 * A limited type's first job can be anywhere, whatever was hinted.
	 */
	@Test
	void movingToAPositionOutsideAllSpansStillLeavesOne() {
		assertThat(at(1, 5).startingAt(position(3, 9))).isEqualTo(at(3, 9));
	}

	private static Spans at(int rank, long id) {
		return Spans.at(position(rank, id));
	}

	private static Position position(int rank, long id) {
		return new Position(rank, Instant.EPOCH, id);
	}

}
