package io.pgbroker.benchmark;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The figures of the measured rounds.
 */
final class Results {

	private final Map<Key, Samples> rounds = new HashMap<>();

	void add(Contender contender, Map<Figure, Double> figures) {
		figures.forEach((figure,
				value) -> this.rounds.computeIfAbsent(new Key(figure, contender), (key) -> new Samples()).add(value));
	}

	Optional<Double> median(Figure figure, Contender contender) {
		return Optional.ofNullable(this.rounds.get(new Key(figure, contender))).map(Samples::median);
	}

	/**
	 * Return the ratio that a target bounds, if both of its sides were measured.
	 */
	Optional<Double> ratio(Target target) {
		Figure baseFigure = target.baseFigure();
		Optional<Double> baseline = (baseFigure != null) ? median(baseFigure, target.baseSystem()) : Optional.of(1.0);
		return median(target.figure(), Contender.PGBROKER).flatMap((own) -> baseline.map((base) -> own / base));
	}

	private record Key(Figure figure, Contender contender) {
	}

}
