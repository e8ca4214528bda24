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
		Samples own = this.rounds.get(new Key(target.figure(), Contender.PGBROKER));
		Samples base = this.rounds.get(new Key(target.baseFigure(), target.baseSystem()));
		if (own == null || base == null) {
			return Optional.empty();
		}
		return Optional.of(target.everyRound() ? target.worst(own.dividedBy(base)) : own.median() / base.median());
	}

	private record Key(Figure figure, Contender contender) {
	}

}
