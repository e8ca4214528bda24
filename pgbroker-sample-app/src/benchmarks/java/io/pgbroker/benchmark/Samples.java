package io.pgbroker.benchmark;

import java.util.ArrayList;
import java.util.List;

/**
 * Measurements of one thing.
 */
final class Samples {

	private final List<Double> values = new ArrayList<>();

	void add(double value) {
		this.values.add(value);
	}

	/**
	 * Divide each value by the one that was added to the baseline in the same place.
	 */
	Samples dividedBy(Samples baseline) {
		Samples ratios = new Samples();
		for (int i = 0; i < this.values.size(); i++) {
			ratios.add(this.values.get(i) / baseline.values.get(i));
		}
		return ratios;
	}

	double median() {
		return percentile(50);
	}

	/**
	 * Return a percentile, interpolated between the two nearest values.
	 */
	double percentile(int percent) {
		List<Double> sorted = this.values.stream().sorted().toList();
		double position = (sorted.size() - 1) * percent / 100.0;
		double below = sorted.get((int) Math.floor(position));
		double above = sorted.get((int) Math.ceil(position));
		return below + (above - below) * (position - Math.floor(position));
	}

}
