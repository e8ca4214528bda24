package io.pgbroker.benchmark;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lays the results out as Markdown: the figures, then the ratios beside their targets.
 */
record Report(Options options, Results results) {

	String render(String serverVersion) {
		return "\nPostgreSQL %s, Java %s, %s %s, %d cores. Rounds: %d. Scale: %s.\n\n%s\n%s".formatted(serverVersion,
				System.getProperty("java.version"), System.getProperty("os.name"), System.getProperty("os.arch"),
				Runtime.getRuntime().availableProcessors(), this.options.rounds(), plain(this.options.scale()),
				figures(), ratios());
	}

	private String figures() {
		List<Workload> workloads = this.options.workloads();
		List<Contender> systems = workloads.stream()
			.flatMap((workload) -> this.options.contenders(workload).stream())
			.distinct()
			.sorted()
			.toList();
		List<List<String>> lines = new ArrayList<>();
		lines.add(line("Median", systems.stream().map(Contender::title)));
		Arrays.stream(Figure.values())
			.filter((figure) -> workloads.contains(figure.workload()))
			.forEach((figure) -> lines.add(line(figure.title(), systems.stream()
				.map((system) -> this.results.median(figure, system).map(figure::format).orElse("")))));
		return table(lines);
	}

	private String ratios() {
		List<List<String>> lines = new ArrayList<>();
		lines.add(List.of("pgbroker", "Against", "Ratio", "Target", "Met"));
		this.options.rows().forEach((row) -> row.targets().forEach((target) -> lines.add(ratio(target))));
		return table(lines);
	}

	private List<String> ratio(Target target) {
		Optional<Double> ratio = this.results.ratio(target);
		return List.of(target.figure().title(), baseline(target),
				ratio.map((value) -> String.format(Locale.ROOT, "%.2f", value)).orElse(""),
				Options.id(target.bound()).replace('-', ' ') + " " + plain(target.limit()),
				ratio.map((value) -> target.isMetBy(value) ? "yes" : "no").orElse("not measured"));
	}

	private static String baseline(Target target) {
		String baseline = (target.baseSystem() == Contender.PGBROKER) ? "its own: " + target.baseFigure().title()
				: target.baseSystem().title();
		return target.everyRound() ? baseline + ", in the worst round" : baseline;
	}

	private static String plain(double number) {
		return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
	}

	private static List<String> line(String first, Stream<String> others) {
		return Stream.concat(Stream.of(first), others).toList();
	}

	private static String table(List<List<String>> lines) {
		int[] widths = IntStream.range(0, lines.get(0).size())
			.map((column) -> lines.stream().mapToInt((line) -> line.get(column).length()).max().orElseThrow())
			.toArray();
		List<List<String>> ruled = new ArrayList<>(lines);
		ruled.add(1, Arrays.stream(widths).mapToObj("-"::repeat).toList());
		return ruled.stream().map((line) -> pad(line, widths)).collect(Collectors.joining());
	}

	private static String pad(List<String> cells, int[] widths) {
		return IntStream.range(0, widths.length)
			.mapToObj((column) -> cells.get(column) + " ".repeat(widths[column] - cells.get(column).length()))
			.collect(Collectors.joining(" | ", "| ", " |\n"));
	}

}
