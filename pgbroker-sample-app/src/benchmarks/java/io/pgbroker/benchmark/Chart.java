package io.pgbroker.benchmark;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * Draws the rates that pgbroker shares with peers as bars, each workload to the scale of
 * its fastest system.
 */
record Chart(Results results) {

	private static final List<Figure> RATES = List.of(Figure.DRAIN, Figure.SNAPSHOT_DRAIN, Figure.PAYLOAD_10_KB,
			Figure.PAYLOAD_500_KB, Figure.BULK, Figure.TRANSACTION, Figure.WRITE, Figure.STEPS,
			Figure.TRANSACTIONAL_STEPS);

	private static final int LINE = 20;

	private static final int LONGEST_BAR = 480;

	String svg() {
		StringBuilder shapes = new StringBuilder();
		int y = 0;
		for (Figure figure : RATES) {
			List<Bar> bars = Arrays.stream(Contender.values())
				.flatMap((system) -> this.results.median(figure, system).map((rate) -> new Bar(system, rate)).stream())
				.toList();
			if (bars.size() > 1) {
				y += LINE * 3 / 2;
				shapes.append(String.format(Locale.ROOT, "<text x='16' y='%d' font-weight='bold'>%s</text>\n", y,
						figure.title()));
				double fastest = bars.stream().mapToDouble(Bar::rate).max().orElseThrow();
				for (Bar bar : bars) {
					y += LINE;
					shapes.append(bar.svg(y, fastest));
				}
			}
		}
		return String.format(Locale.ROOT, """
				<svg xmlns='http://www.w3.org/2000/svg' width='700' height='%d' font-family='sans-serif' font-size='13'>
				<rect width='100%%' height='100%%' fill='white'/>
				%s</svg>
				""", y + LINE, shapes);
	}

	private record Bar(Contender system, double rate) {

		String svg(int y, double fastest) {
			long length = Math.max(1, Math.round(LONGEST_BAR * this.rate / fastest));
			return String.format(Locale.ROOT, """
					<text x='142' y='%d' text-anchor='end'>%s</text>
					<rect x='150' y='%d' width='%d' height='15' fill='%s'/>
					<text x='%d' y='%d'>%.1f%%</text>
					""", y, this.system.title(), y - 12, length,
					(this.system == Contender.PGBROKER) ? "#2563eb" : "#9ca3af", 156 + length, y,
					100 * this.rate / fastest);
		}

	}

}
