package io.pgbroker.benchmark;

import java.util.stream.Stream;

/**
 * A bound on the ratio of one of pgbroker's figures to a baseline.
 *
 * @param figure pgbroker's figure
 * @param bound which side of the limit meets the target
 * @param limit the limit of the ratio
 * @param baseSystem whose figure is the baseline
 * @param baseFigure which figure is the baseline
 * @param everyRound whether the worst round is judged, instead of the medians
 */
record Target(Figure figure, Bound bound, double limit, Contender baseSystem, Figure baseFigure, boolean everyRound) {

	static Target peer(Figure figure, Bound bound, double limit, Contender peer) {
		return new Target(figure, bound, limit, peer, figure, false);
	}

	static Target own(Figure figure, Bound bound, double limit, Figure usual) {
		return new Target(figure, bound, limit, Contender.PGBROKER, usual, false);
	}

	Target inEveryRound() {
		return new Target(this.figure, this.bound, this.limit, this.baseSystem, this.baseFigure, true);
	}

	Stream<Figure> figures() {
		return Stream.of(this.figure, this.baseFigure);
	}

	double worst(Samples ratios) {
		return switch (this.bound) {
			case AT_LEAST, OVER -> ratios.percentile(0);
			case AT_MOST, UNDER -> ratios.percentile(100);
		};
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
