package io.pgbroker.internal.dashboard;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

import io.pgbroker.JobCounts;
import io.pgbroker.JobStatistics;
import io.pgbroker.JobStatistics.Figures;
import io.pgbroker.JobStatistics.Period;
import io.pgbroker.internal.support.Durations;
import org.jspecify.annotations.Nullable;

/**
 * What the pages of a type and of a queue have in common.
 */
final class StatisticsViews {

	private StatisticsViews() {
	}

	static boolean hasNeverRun(Function<Period, JobStatistics> statistics) {
		// The retention may be shorter than a day.
		return Stream.of(Period.DAY, Period.RETENTION)
			.map((period) -> statistics.apply(period).total())
			.allMatch((total) -> total.meanWait() == null && total.meanRunTime() == null);
	}

	static View of(String kind, String name, Period period, JobStatistics statistics, JobCounts counts) {
		Figures total = statistics.total();
		return Tally.withAges(View.of("Overview", kind, name), counts)
			.with("kind", kind)
			.with("subject", name)
			.with("periods",
					Stream.of(Period.values())
						.map((each) -> new PeriodLink(each.name().toLowerCase(Locale.ROOT), each == period))
						.toList())
			.with("total", total)
			.with("step", statistics.step())
			.with("times", List.of(time("Mean wait", total.meanWait()), time("Longest wait", total.longestWait()),
					time("Mean run time", total.meanRunTime()), time("Longest run time", total.longestRunTime())))
			.with("charts", new StatisticsCharts(statistics).all());
	}

	private static Time time(String label, @Nullable Duration time) {
		if (time == null) {
			return new Time(label, "None");
		}
		return new Time(label, (time.toMillis() > 0) ? Durations.roughly(time) : "Under 1 ms");
	}

	static List<JobCounts.OfType> countsOf(Set<String> types, JobCounts counts) {
		return counts.types().stream().filter((type) -> types.contains(type.type())).toList();
	}

	record PeriodLink(String period, boolean current) {
	}

	record Time(String label, String text) {
	}

}
