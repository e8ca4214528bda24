package io.pgbroker.benchmark;

import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

/**
 * A bound on the ratio of one of pgbroker's figures to a baseline.
 *
 * @param figure pgbroker's figure
 * @param bound which side of the limit meets the target
 * @param limit the limit of the ratio
 * @param baseSystem whose figure is the baseline
 * @param baseFigure which figure is the baseline, or {@code null} if the limit is on the
 * figure itself
 */
record Target(Figure figure, Bound bound, double limit, Contender baseSystem, @Nullable Figure baseFigure) {

	static Target peer(Figure figure, Bound bound, double limit, Contender peer) {
		return new Target(figure, bound, limit, peer, figure);
	}

	static Target own(Figure figure, Bound bound, double limit, Figure usual) {
		return new Target(figure, bound, limit, Contender.PGBROKER, usual);
	}

	static Target absolute(Figure figure, Bound bound, double limit) {
		return new Target(figure, bound, limit, Contender.PGBROKER, null);
	}

	Stream<Figure> figures() {
		return (this.baseFigure != null) ? Stream.of(this.figure, this.baseFigure) : Stream.of(this.figure);
	}

	boolean isMetBy(double ratio) {
		return switch (this.bound) {
			case AT_LEAST -> ratio >= this.limit;
			case AT_MOST -> ratio <= this.limit;
			case OVER -> ratio > this.limit;
			case UNDER -> ratio < this.limit;
		};
	}

	enum Bound {

		AT_LEAST, AT_MOST, OVER, UNDER

	}

}
