package io.pgbroker.internal.cron;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.scheduling.support.CronExpression;

/**
 * The dates that the day-of-month, month and day-of-week fields all match. Spring's
 * search goes wrong where {@code W}, {@code L} or {@code #} meet the end of a month, so
 * each date is judged here by itself.
 */
final class CronDays {

	/**
	 * The longest wait is for 29 February on one day of the week, across a year such as
	 * 2100.
	 */
	private static final int LONGEST_GAP_IN_YEARS = 40;

	private final Set<Integer> months;

	private final Predicate<LocalDate> days;

	/**
	 * Create an instance from fields in upper case that Spring has accepted.
	 */
	CronDays(String daysOfMonth, String months, String daysOfWeek) {
		this.months = values("1 " + months + " *", 12, LocalDateTime::getMonthValue);
		this.days = anyPart(daysOfMonth, CronDays::dayOfMonth).and(anyPart(daysOfWeek, CronDays::dayOfWeek));
	}

	/**
	 * Return the first match on or after the given date, or {@code null} if there is
	 * none.
	 */
	@Nullable LocalDate first(LocalDate from) {
		LocalDate date = from;
		while (date.getYear() <= from.getYear() + LONGEST_GAP_IN_YEARS) {
			if (!this.months.contains(date.getMonthValue())) {
				date = date.withDayOfMonth(1).plusMonths(1);
			}
			else if (this.days.test(date)) {
				return date;
			}
			else {
				date = date.plusDays(1);
			}
		}
		return null;
	}

	private static Predicate<LocalDate> anyPart(String field, Function<String, Predicate<LocalDate>> reader) {
		return Stream.of(field.split(",")).map(reader).reduce(Predicate::or).orElseThrow();
	}

	private static Predicate<LocalDate> dayOfMonth(String part) {
		if (part.equals("LW")) {
			return (date) -> isNearestWeekday(date, date.lengthOfMonth());
		}
		if (part.startsWith("L")) {
			int offset = part.equals("L") ? 0 : Integer.parseInt(part.substring(1));
			return (date) -> date.getDayOfMonth() == date.lengthOfMonth() + offset;
		}
		if (part.endsWith("W")) {
			int day = Integer.parseInt(part.substring(0, part.length() - 1));
			return (date) -> isNearestWeekday(date, day);
		}
		Set<Integer> days = values(part + " * *", 31, LocalDateTime::getDayOfMonth);
		return (date) -> days.contains(date.getDayOfMonth());
	}

	/**
	 * The nearest weekday is always in the same month, and a month without the day has
	 * none.
	 */
	private static boolean isNearestWeekday(LocalDate date, int day) {
		if (day > date.lengthOfMonth()) {
			return false;
		}
		return date.getDayOfMonth() == switch (date.withDayOfMonth(day).getDayOfWeek()) {
			case SATURDAY -> (day > 1) ? day - 1 : day + 2;
			case SUNDAY -> (day < date.lengthOfMonth()) ? day + 1 : day - 2;
			default -> day;
		};
	}

	private static Predicate<LocalDate> dayOfWeek(String part) {
		if (part.endsWith("L")) {
			return dayOfWeek(part.substring(0, part.length() - 1))
				.and((date) -> date.getDayOfMonth() + 7 > date.lengthOfMonth());
		}
		int hash = part.indexOf('#');
		if (hash >= 0) {
			int week = Integer.parseInt(part.substring(hash + 1));
			return dayOfWeek(part.substring(0, hash)).and((date) -> (date.getDayOfMonth() + 6) / 7 == week);
		}
		Set<Integer> days = values("* * " + part, 7, (time) -> time.getDayOfWeek().getValue());
		return (date) -> days.contains(date.getDayOfWeek().getValue());
	}

	/**
	 * Have Spring spell out names, ranges and steps, so that they mean what they do
	 * there.
	 * @param most how many values the field has
	 */
	private static Set<Integer> values(String dateFields, int most, Function<LocalDateTime, Integer> field) {
		CronExpression expression = CronExpression.parse("0 0 0 " + dateFields);
		return Stream
			.iterate(LocalDateTime.of(1999, 12, 31, 0, 0), (time) -> Objects.requireNonNull(expression.next(time)))
			.skip(1)
			.limit(most)
			.map(field)
			.collect(Collectors.toUnmodifiableSet());
	}

}
