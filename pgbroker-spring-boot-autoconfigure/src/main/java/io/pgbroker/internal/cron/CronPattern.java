package io.pgbroker.internal.cron;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.scheduling.support.CronExpression;

/**
 * The local times that a cron expression matches. It knows nothing of zones.
 *
 * @param text the expression, without extra spaces
 * @param alternatives it matches when any of these does
 * @param everyHour whether its hour field covers all 24
 */
record CronPattern(String text, List<Alternative> alternatives, boolean everyHour) {

	private static final int MAX_LENGTH = 1_000;

	private static final List<String> FIELDS = List.of("second", "minute", "hour", "day-of-month", "month",
			"day-of-week");

	private static final Pattern BEFORE_THE_FIRST = Pattern.compile("L-0*(2[89]|[3-9]\\d|[1-9]\\d\\d)");

	private static final LocalDateTime SOME_MIDNIGHT = LocalDateTime.of(2000, 1, 1, 0, 0);

	/**
	 * Parse an expression.
	 * @throws IllegalArgumentException with a sentence that names the field
	 */
	static CronPattern parse(String expression) {
		if (expression.length() > MAX_LENGTH) {
			throw new IllegalArgumentException(
					"cron has " + expression.length() + " characters; the limit is " + MAX_LENGTH + ".");
		}
		String text = expression.replaceAll("(?U)\\s+", " ")
			.strip()
			.replaceAll(" ?([,/#-]) ?", "$1")
			.toUpperCase(Locale.ROOT);
		List<String> fields = List.of((text.startsWith("@") ? expandMacro(text) : text).split(" "));
		if (fields.size() != 5 && fields.size() != 6) {
			throw new IllegalArgumentException("cron '" + text + "' has " + fields.size()
					+ " field(s). Use six, from second to day-of-week, or five as in Unix cron"
					+ ((fields.size() == 7) ? "; there is no seventh field for the year." : "."));
		}
		List<List<String>> spring = (fields.size() == 5) ? UnixCron.toSpring(fields) : List.of(fields);
		List<Alternative> alternatives = spring.stream()
			.map(CronPattern::compile)
			.filter((alternative) -> alternative.next(SOME_MIDNIGHT) != null)
			.toList();
		if (alternatives.isEmpty()) {
			throw badField("day-of-month", spring.get(0).get(3),
					"there is no such day in month '" + spring.get(0).get(4) + "' with day-of-week '"
							+ fields.get(fields.size() - 1) + "', so it would never fire");
		}
		return new CronPattern(text.startsWith("@") ? text.toLowerCase(Locale.ROOT) : text, alternatives,
				coversEveryHour(spring.get(0).get(2)));
	}

	private static String expandMacro(String macro) {
		if (!CronExpression.isValidExpression(macro)) {
			throw new IllegalArgumentException("cron '" + macro.toLowerCase(Locale.ROOT)
					+ "' is none of @yearly, @annually, @monthly, @weekly, @daily, @midnight and @hourly.");
		}
		return CronExpression.parse(macro).toString();
	}

	private static Alternative compile(List<String> fields) {
		if (BEFORE_THE_FIRST.matcher(fields.get(3)).find()) {
			throw badField("day-of-month", fields.get(3), "L-27 is the earliest day that every month has");
		}
		// One at a time first, since Spring's error does not say which field it is about.
		for (int i = 0; i < fields.size(); i++) {
			List<String> alone = new ArrayList<>(Collections.nCopies(fields.size(), "*"));
			alone.set(i, fields.get(i));
			try {
				CronExpression.parse(String.join(" ", alone));
			}
			catch (IllegalArgumentException ex) {
				throw badField(FIELDS.get(i), fields.get(i),
						Objects.requireNonNullElse(ex.getCause(), ex).getMessage());
			}
		}
		return new Alternative(CronExpression.parse(String.join(" ", fields.subList(0, 3)) + " * * *"),
				new CronDays(fields.get(3), fields.get(4), fields.get(5)));
	}

	static IllegalArgumentException badField(String field, String value, @Nullable String reason) {
		return new IllegalArgumentException("cron has a bad " + field + " field '" + value + "': " + reason + ".");
	}

	private static boolean coversEveryHour(String hours) {
		CronExpression hourly = CronExpression.parse("0 0 " + hours + " * * *");
		return Stream.iterate(SOME_MIDNIGHT, (hour) -> hour.plusHours(1))
			.limit(24)
			.allMatch((hour) -> hour.equals(hourly.next(hour.minusNanos(1))));
	}

	/**
	 * Return the first match after the given time.
	 */
	LocalDateTime next(LocalDateTime after) {
		LocalDateTime first = LocalDateTime.MAX;
		for (Alternative alternative : this.alternatives) {
			LocalDateTime next = alternative.next(after);
			first = (next != null && next.isAfter(after) && next.isBefore(first)) ? next : first;
		}
		if (first.equals(LocalDateTime.MAX)) {
			throw new IllegalArgumentException("cron '" + this.text + "' matches nothing after " + after + ".");
		}
		return first;
	}

	/**
	 * Six fields, as the times of day and the dates that they match.
	 */
	record Alternative(CronExpression times, CronDays days) {

		@Nullable LocalDateTime next(LocalDateTime after) {
			LocalDateTime time = this.times.next(after);
			LocalDate date = (time != null) ? this.days.first(time.toLocalDate()) : null;
			if (time == null || date == null) {
				return null;
			}
			return date.equals(time.toLocalDate()) ? time : this.times.next(date.atStartOfDay().minusNanos(1));
		}

	}

}
