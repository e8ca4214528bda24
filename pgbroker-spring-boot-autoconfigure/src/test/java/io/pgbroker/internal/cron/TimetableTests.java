package io.pgbroker.internal.cron;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.scheduling.support.CronExpression;

import static org.assertj.core.api.Assertions.assertThat;

class TimetableTests {

	@Test
	void skippedTimeFiresOnceWhenTheGapEnds() {
		assertFirings("0 30 2 * * *", "Europe/Zurich", "2025-03-28T12:00", "2025-03-29T01:30", "2025-03-30T01:00",
				"2025-03-31T00:30", "2025-04-01T00:30", "2025-04-02T00:30");
		assertFirings("0 0,30 2,3 * * *", "Europe/Zurich", "2025-03-29T12:00", "2025-03-30T01:00", "2025-03-30T01:30",
				"2025-03-31T00:00", "2025-03-31T00:30", "2025-03-31T01:00");
		assertFirings("0 0 */2 * * *", "Africa/Cairo", "2024-04-25T17:00", "2024-04-25T18:00", "2024-04-25T20:00",
				"2024-04-25T22:00", "2024-04-25T23:00", "2024-04-26T01:00");
	}

	@Test
	void repeatedTimeFiresOnlyTheFirstTime() {
		assertFirings("0 30 2 * * *", "Europe/Zurich", "2025-10-24T12:00", "2025-10-25T00:30", "2025-10-26T00:30",
				"2025-10-27T01:30", "2025-10-28T01:30", "2025-10-29T01:30");
		assertFirings("0 30 1 * * *", "America/New_York", "2024-11-01T12:00", "2024-11-02T05:30", "2024-11-03T05:30",
				"2024-11-04T06:30", "2024-11-05T06:30", "2024-11-06T06:30");
	}

	@ParameterizedTest
	@CsvSource(delimiter = ';', value = { "0 */30 * * * *", "0 0,30 0-23 * * *", "*/30 0-11,12-23 * * *" })
	void scheduleForEveryHourFollowsRealTime(String cron) {
		assertFirings(cron, "Europe/Zurich", "2025-03-30T00:00", "2025-03-30T00:30", "2025-03-30T01:00",
				"2025-03-30T01:30", "2025-03-30T02:00", "2025-03-30T02:30");
		assertFirings(cron, "Europe/Zurich", "2025-10-25T23:45", "2025-10-26T00:00", "2025-10-26T00:30",
				"2025-10-26T01:00", "2025-10-26T01:30", "2025-10-26T02:00");
	}

	@Test
	void sixFieldsNeedBothDayFieldsAndFiveNeedEither() {
		assertFirings("0 0 9 13 * 5", "UTC", "2024-01-01T00:00", "2024-09-13T09:00", "2024-12-13T09:00",
				"2025-06-13T09:00", "2026-02-13T09:00", "2026-03-13T09:00");
		assertFirings("0 9 13 * 5", "UTC", "2024-02-01T00:00", "2024-02-02T09:00", "2024-02-09T09:00",
				"2024-02-13T09:00", "2024-02-16T09:00", "2024-02-23T09:00");
	}

	@Test
	void fiveFieldsNeedBothDayFieldsIfOneStartsWithAStar() {
		assertFirings("0 9 */2 * MON", "UTC", "2024-02-01T00:00", "2024-02-05T09:00", "2024-02-19T09:00");
	}

	@ParameterizedTest
	@CsvSource(delimiter = ';', value = { "*/2; 4 6 8 10 11", "0/3; 4 7 10 11 14", "7; 4 11 18 25",
			"fri-sun; 4 9 10 11", "sun-tue; 4 5 6 11", "1-5/2,0; 4 5 7 9 11" })
	void unixWeekStartsOnSunday(String daysOfWeek, String daysInFebruary) {
		assertFirings("0 0 * * " + daysOfWeek, "UTC", "2024-02-03T12:00",
				Arrays.stream(daysInFebruary.split(" "))
					.map((day) -> "2024-02-%02dT00:00".formatted(Integer.valueOf(day)))
					.toArray(String[]::new));
	}

	@ParameterizedTest
	@CsvSource(delimiter = ';',
			value = { "@Hourly", "@DAILY", "@weekly", "@monthly", "@yearly", "0 0 0 l * *", "0 0 0 L-3 * ?",
					"0 0 0 15w * *", "0 0 0 lw * *", "0 0 0 ? * fri#2", "0 0 0 * * 5l", "0 0 0 * * */2",
					"0 0 0 29 feb *", "*/7 1-3 4/5 * jan-Mar mon-FRI" })
	void sixFieldsAndMacrosMeanWhatTheyDoInSpringInAnyLetterCase(String cron) {
		ZonedDateTime after = ZonedDateTime.parse("2025-01-15T10:20:30Z");
		CronExpression spring = CronExpression.parse(cron.toUpperCase(Locale.ROOT));
		assertThat(firings("  " + cron.replace(" ", " \t ") + " ", ZoneOffset.UTC, after.toInstant()).limit(20))
			.containsExactlyElementsOf(
					Stream.iterate(spring.next(after), spring::next).limit(20).map(ZonedDateTime::toInstant).toList());
	}

	/**
	 * Compares with a clock that is watched minute by minute, round each zone's changes.
	 */
	@Test
	void everyZoneFollowsTheDaylightSavingRules() {
		Random random = new Random(1);
		for (String id : new TreeSet<>(ZoneId.getAvailableZoneIds())) {
			ZoneId zone = ZoneId.of(id);
			for (int i = 0; i < 6; i++) {
				Instant some = LocalDateTime.of(1980 + random.nextInt(55), 1 + random.nextInt(12), 1, 0, 0)
					.toInstant(ZoneOffset.UTC);
				ZoneOffsetTransition change = zone.getRules().nextTransition(some);
				Instant start = ((change != null) ? change.getInstant() : some).minus(30, ChronoUnit.HOURS)
					.truncatedTo(ChronoUnit.MINUTES);
				Set<Integer> minutes = some(random, 60, 3);
				Set<Integer> hours = (i % 3 == 0) ? IntStream.range(0, 24).boxed().collect(Collectors.toSet())
						: some(random, 24, 20);
				String cron = "0 " + join(minutes) + " " + join(hours) + " * * *";
				List<Instant> expected = watchTheClock(zone, start, hours.size() == 24,
						(time) -> minutes.contains(time.getMinute()) && hours.contains(time.getHour()));
				assertThat(firings(cron, zone, start).limit(expected.size())).as("%s in %s after %s", cron, zone, start)
					.isEqualTo(expected);
				// A node may pick up from any instant, such as one in the repeated hour.
				Instant from = start.plusSeconds(29 * 3600 + random.nextInt(7200));
				expected.stream()
					.filter((firing) -> firing.isAfter(from))
					.findFirst()
					.ifPresent((next) -> assertThat(firings(cron, zone, from).findFirst()).contains(next));
			}
		}
	}

	private static List<Instant> watchTheClock(ZoneId zone, Instant start, boolean realTime,
			Predicate<LocalDateTime> matches) {
		List<Instant> firings = new ArrayList<>();
		LocalDateTime latest = LocalDateTime.ofInstant(start, zone);
		for (int minute = 1; minute <= 60 * 60; minute++) {
			Instant now = start.plusSeconds(60L * minute);
			LocalDateTime shown = LocalDateTime.ofInstant(now, zone);
			boolean fires = realTime && matches.test(shown);
			while (!realTime && latest.isBefore(shown)) {
				latest = latest.plusMinutes(1);
				fires |= matches.test(latest);
			}
			if (fires) {
				firings.add(now);
			}
		}
		return firings;
	}

	private static Set<Integer> some(Random random, int bound, int draws) {
		return random.ints(1 + random.nextInt(draws), 0, bound).boxed().collect(Collectors.toSet());
	}

	private static String join(Set<Integer> values) {
		return values.stream().map(String::valueOf).collect(Collectors.joining(","));
	}

	private static void assertFirings(String cron, String zone, String after, String... expected) {
		assertThat(firings(cron, ZoneId.of(zone), utc(after)).limit(expected.length))
			.containsExactlyElementsOf(Arrays.stream(expected).map(TimetableTests::utc).toList());
	}

	private static Instant utc(String time) {
		return LocalDateTime.parse(time).toInstant(ZoneOffset.UTC);
	}

	private static Stream<Instant> firings(String cron, ZoneId zone, Instant after) {
		Timetable timetable = Timetable.of(CronPattern.parse(cron), zone.getRules());
		return Stream.iterate(timetable.next(after), timetable::next);
	}

}
