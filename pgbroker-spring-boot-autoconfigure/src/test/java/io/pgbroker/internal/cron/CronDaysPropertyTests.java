package io.pgbroker.internal.cron;

import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Compares the day fields with a calendar that is read one day at a time.
 */
class CronDaysPropertyTests {

	private static final int YEARS = 6;

	@Property(tries = 400, seed = "20270129")
	void firesOnTheDaysThatACalendarWalkFinds(@ForAll("daysOfMonth") Field daysOfMonth, @ForAll("months") Field months,
			@ForAll("daysOfWeek") Field daysOfWeek, @ForAll("starts") LocalDateTime start) {
		String cron = "0 30 9,17 " + daysOfMonth + " " + months + " " + daysOfWeek;
		LocalDate end = start.toLocalDate().plusYears(YEARS);
		List<LocalDateTime> expected = start.toLocalDate()
			.datesUntil(end)
			.filter(months.days().and(daysOfMonth.days()).and(daysOfWeek.days()))
			.flatMap((day) -> Stream.of(day.atTime(9, 30), day.atTime(17, 30)))
			.filter(start::isBefore)
			.toList();
		CronPattern pattern;
		try {
			pattern = CronPattern.parse(cron);
		}
		catch (IllegalArgumentException ex) {
			assertThat(ex).hasMessageContaining("would never fire");
			assertThat(expected).as(cron).isEmpty();
			return;
		}
		assertThat(Stream.iterate(pattern.next(start), pattern::next).takeWhile(end.atStartOfDay()::isAfter).toList())
			.as("%s after %s", cron, start)
			.isEqualTo(expected);
	}

	@Provide
	Arbitrary<LocalDateTime> starts() {
		return Combinators.combine(Arbitraries.integers().between(0, 36_500), Arbitraries.integers().between(0, 47))
			.as((day, halfHour) -> LocalDateTime.of(2020, 1, 1, 0, 0).plusDays(day).plusMinutes(30L * halfHour));
	}

	@Provide
	Arbitrary<Field> daysOfMonth() {
		Arbitrary<Integer> day = Arbitraries.oneOf(Arbitraries.integers().between(1, 31),
				Arbitraries.of(1, 2, 28, 29, 30, 31));
		return listsOf(Arbitraries.oneOf(day.map((n) -> new Field(n + "W", (date) -> isNearestWeekday(date, n))),
				day.map((n) -> new Field("" + n, (date) -> date.getDayOfMonth() == n)),
				Arbitraries.integers()
					.between(1, 27)
					.map((n) -> new Field("L-" + n, (date) -> date.plusDays(n + 1L).getDayOfMonth() == 1)),
				Arbitraries.of(new Field("L", (date) -> date.plusDays(1).getDayOfMonth() == 1),
						new Field("LW", (date) -> isWeekday(date) && restOfMonth(date).noneMatch(this::isWeekday)),
						new Field("10-20/5", (date) -> List.of(10, 15, 20).contains(date.getDayOfMonth())))));
	}

	@Provide
	Arbitrary<Field> months() {
		return listsOf(Arbitraries.integers()
			.between(1, 12)
			.map((n) -> new Field("" + n, (date) -> date.getMonthValue() == n)));
	}

	@Provide
	Arbitrary<Field> daysOfWeek() {
		Arbitrary<Field> day = Combinators.combine(Arbitraries.integers().between(0, 7), Arbitraries.of(true, false))
			.as((n, named) -> new Field(named ? DayOfWeek.SUNDAY.plus(n).name().substring(0, 3) : "" + n,
					(date) -> date.getDayOfWeek() == DayOfWeek.SUNDAY.plus(n)));
		Arbitrary<Field> last = day
			.map((it) -> new Field(it + "L", it.days().and((date) -> restOfMonth(date).noneMatch(it.days()))));
		Arbitrary<Field> nth = Combinators.combine(day, Arbitraries.integers().between(1, 5))
			.as((it, n) -> new Field(it + "#" + n, it.days()
				.and((date) -> date.withDayOfMonth(1).datesUntil(date).filter(it.days()).count() == n - 1)));
		return listsOf(Arbitraries.oneOf(day, last, nth));
	}

	private Arbitrary<Field> listsOf(Arbitrary<Field> parts) {
		return parts.list()
			.ofMaxSize(3)
			.map((list) -> list.stream()
				.reduce((one, other) -> new Field(one + "," + other, one.days().or(other.days())))
				.orElse(new Field("*", (date) -> true)));
	}

	private boolean isNearestWeekday(LocalDate date, int day) {
		return day <= date.lengthOfMonth() && Math.abs(date.getDayOfMonth() - day) < 7
				&& date.withDayOfMonth(1)
					.datesUntil(date.withDayOfMonth(1).plusMonths(1))
					.filter(this::isWeekday)
					.min(Comparator.comparingInt((other) -> Math.abs(other.getDayOfMonth() - day)))
					.orElseThrow()
					.equals(date);
	}

	private boolean isWeekday(LocalDate date) {
		return date.getDayOfWeek().getValue() <= 5;
	}

	private Stream<LocalDate> restOfMonth(LocalDate date) {
		return date.plusDays(1).datesUntil(date.withDayOfMonth(1).plusMonths(1));
	}

	record Field(String text, Predicate<LocalDate> days) {

		@Override
		public String toString() {
			return this.text;
		}

	}

}
