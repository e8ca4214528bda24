package io.pgbroker.benchmark;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * What to run, from the {@code bench.*} system properties.
 */
record Options(Set<Row> rows, Set<Contender> systems, int rounds, double scale, List<String> jvmArgs, Path nodeFolder) {

	static Options fromSystemProperties() {
		Options options = new Options(choose("rows", Row.class), choose("systems", Contender.class),
				Integer.parseInt(positive("rounds", "3", "[1-9]\\d{0,3}", "a whole number from 1")),
				Double.parseDouble(positive("scale", "1", "(?=.*[1-9])\\d*\\.?\\d+", "a number above 0")),
				List.of(StringUtils.tokenizeToStringArray(property("jvmArgs", ""), " ")),
				Path.of(property("nodeFolder", "src/benchmarks/node")));
		Assert.isTrue(options.workloads().stream().anyMatch((workload) -> !options.contenders(workload).isEmpty()),
				"None of bench.systems takes part in any of bench.rows");
		return options;
	}

	/**
	 * Return the workloads that the chosen rows need, in the order in which they run.
	 */
	List<Workload> workloads() {
		return this.rows.stream().flatMap(Row::workloads).distinct().sorted().toList();
	}

	List<Contender> contenders(Workload workload) {
		return workload.contenders().stream().filter(this.systems::contains).toList();
	}

	static String id(Enum<?> constant) {
		return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
	}

	private static <E extends Enum<E>> Set<E> choose(String name, Class<E> type) {
		Set<E> all = EnumSet.allOf(type);
		String[] ids = StringUtils.tokenizeToStringArray(property(name, ""), ",");
		if (ids.length == 0) {
			return all;
		}
		return Arrays.stream(ids)
			.map((id) -> all.stream()
				.filter((constant) -> id(constant).equals(id))
				.findFirst()
				.orElseThrow(() -> invalid(name, id, "one of " + all.stream().map(Options::id).toList())))
			.collect(Collectors.toCollection(() -> EnumSet.noneOf(type)));
	}

	private static String positive(String name, String fallback, String pattern, String expected) {
		String value = property(name, fallback);
		if (!value.matches(pattern)) {
			throw invalid(name, value, expected);
		}
		return value;
	}

	private static String property(String name, String fallback) {
		String value = System.getProperty("bench." + name, "");
		return value.isBlank() ? fallback : value;
	}

	private static IllegalArgumentException invalid(String name, String value, String expected) {
		return new IllegalArgumentException("bench." + name + ": '" + value + "' is not " + expected);
	}

}
