package io.pgbroker.internal.cron;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Says five Unix fields in Spring's six, where the two differ.
 */
final class UnixCron {

	private static final List<String> DAYS = List.of("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT");

	private static final String DAY = "[0-7]|" + String.join("|", DAYS);

	private static final Pattern DAY_RANGE = Pattern
		.compile("(?:\\*|0?(" + DAY + ")(?:-0?(" + DAY + "))?)(?:/([1-9]\\d?))?");

	private UnixCron() {
	}

	/**
	 * Return lists of six fields. The schedule fires when any of them does.
	 * @param fields in upper case
	 */
	static List<List<String>> toSpring(List<String> fields) {
		String dayOfMonth = fields.get(2);
		if (!dayOfMonth.matches("[\\d*/,-]+")) {
			throw CronPattern.badField("day-of-month", dayOfMonth,
					"five fields are Unix cron, which has only numbers here");
		}
		String dayOfWeek = daysOfWeek(fields.get(4));
		// Unix needs either day field to match, unless one of them starts with a star.
		if (dayOfMonth.startsWith("*") || fields.get(4).startsWith("*")) {
			return List.of(sixFields(fields, dayOfMonth, dayOfWeek));
		}
		return List.of(sixFields(fields, dayOfMonth, "*"), sixFields(fields, "*", dayOfWeek));
	}

	private static List<String> sixFields(List<String> fields, String dayOfMonth, String dayOfWeek) {
		return List.of("0", fields.get(0), fields.get(1), dayOfMonth, fields.get(3), dayOfWeek);
	}

	/**
	 * Spelt out, since a Unix week starts on Sunday and Spring's on Monday, which moves
	 * every step.
	 */
	private static String daysOfWeek(String field) {
		Set<Integer> days = new TreeSet<>();
		for (String part : field.split(",", -1)) {
			Matcher range = DAY_RANGE.matcher(part);
			if (!range.matches()) {
				throw CronPattern.badField("day-of-week", field,
						"five fields are Unix cron, which has 0 to 7 or SUN to SAT here");
			}
			int from = (range.group(1) != null) ? number(range.group(1)) : 0;
			boolean single = range.group(1) != null && range.group(3) == null;
			int to = (range.group(2) != null) ? number(range.group(2)) : single ? from : 7;
			to = (to == 0 && from > 0) ? 7 : to;
			if (to < from) {
				throw CronPattern.badField("day-of-week", field, "its range runs backwards");
			}
			for (int day = from; day <= to; day += (range.group(3) != null) ? Integer.parseInt(range.group(3)) : 1) {
				days.add(day % 7);
			}
		}
		return days.stream().map(DAYS::get).collect(Collectors.joining(","));
	}

	private static int number(String day) {
		return DAYS.contains(day) ? DAYS.indexOf(day) : Integer.parseInt(day);
	}

}
