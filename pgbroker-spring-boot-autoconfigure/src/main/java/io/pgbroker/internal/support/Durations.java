package io.pgbroker.internal.support;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

/**
 * Prints durations, and reads them as people write them: {@code 30s}, {@code 30 Seconds},
 * {@code 1.5h}, {@code 1h 30m} or {@code PT30S}. A bare number is refused, since Spring
 * would read milliseconds where most people mean seconds.
 */
public final class Durations {

	private static final Duration MAX = Duration.ofDays(36_500);

	private static final Pattern PART = Pattern.compile("\\G(\\d{1,18}(?:\\.\\d{1,9})?)\\s*([a-z]+)\\s*");

	private Durations() {
	}

	/**
	 * Parse a duration that is not negative.
	 * @throws IllegalArgumentException with a sentence about the text
	 */
	public static Duration parse(String text) {
		String clean = text.strip().toLowerCase(Locale.ROOT);
		if (clean.contains("-")) {
			throw new IllegalArgumentException("'" + text + "' is negative.");
		}
		if (clean.matches("[\\d.]+") && !clean.equals("0")) {
			throw new IllegalArgumentException("'" + text + "' has no unit, as in " + clean + "s or " + clean + "ms.");
		}
		Duration duration = read(clean);
		if (duration == null) {
			throw new IllegalArgumentException("'" + text + "' is not a duration, such as 500ms, 30s, 5m, 2h or 7d.");
		}
		if (duration.compareTo(MAX) > 0) {
			throw new IllegalArgumentException("'" + text + "' is more than 100 years.");
		}
		return duration;
	}

	/**
	 * Parse the value of an attribute, which an error then names.
	 */
	public static Duration parse(String attribute, String text) {
		try {
			return parse(text);
		}
		catch (IllegalArgumentException ex) {
			throw new IllegalArgumentException(attribute + " " + ex.getMessage(), ex);
		}
	}

	private static @Nullable Duration read(String text) {
		try {
			if (text.equals("0")) {
				return Duration.ZERO;
			}
			return text.startsWith("p") ? Duration.parse(text) : sumOfParts(text);
		}
		catch (RuntimeException ex) {
			return null;
		}
	}

	private static @Nullable Duration sumOfParts(String text) {
		Duration sum = Duration.ZERO;
		int end = 0;
		for (Matcher part = PART.matcher(text); part.find(); end = part.end()) {
			ChronoUnit unit = unit(part.group(2));
			if (unit == null) {
				return null;
			}
			BigDecimal[] amount = new BigDecimal(part.group(1)).divideAndRemainder(BigDecimal.ONE);
			sum = sum.plus(unit.getDuration().multipliedBy(amount[0].longValue()))
				.plusNanos(amount[1].multiply(BigDecimal.valueOf(unit.getDuration().toNanos())).longValue());
		}
		return (end > 0 && end == text.length()) ? sum : null;
	}

	/**
	 * Print it as the value of a property, such as {@code 90s}.
	 */
	public static String print(Duration duration) {
		return (duration.toNanosPart() == 0) ? duration.toSeconds() + "s" : duration.toMillis() + "ms";
	}

	/**
	 * Print it for a reader, to the millisecond, such as {@code 1 d 1 h 30 min}.
	 */
	public static String exactly(Duration duration) {
		if (duration.toSeconds() < 1) {
			return (duration.isNegative() || duration.toMillis() == 0) ? "0 s" : duration.toMillis() + " ms";
		}
		BigDecimal seconds = BigDecimal.valueOf(duration.toSecondsPart() * 1_000L + duration.toMillisPart(), 3);
		return Stream
			.of(duration.toDays() + " d", duration.toHoursPart() + " h", duration.toMinutesPart() + " min",
					seconds.stripTrailingZeros().toPlainString() + " s")
			.filter((part) -> !part.startsWith("0 "))
			.collect(Collectors.joining(" "));
	}

	/**
	 * As {@link #exactly}, cut to the two largest units.
	 */
	public static String roughly(Duration duration) {
		if (duration.toHours() > 0) {
			return exactly(duration.truncatedTo((duration.toDays() > 0) ? ChronoUnit.HOURS : ChronoUnit.MINUTES));
		}
		if (duration.toSeconds() >= 10) {
			return exactly(duration.truncatedTo(ChronoUnit.SECONDS));
		}
		return exactly((duration.toSeconds() > 0) ? duration.minusMillis(duration.toMillisPart() % 100) : duration);
	}

	private static @Nullable ChronoUnit unit(String word) {
		return switch (word) {
			case "ns" -> ChronoUnit.NANOS;
			case "us" -> ChronoUnit.MICROS;
			case "ms", "msec", "millis", "millisecond", "milliseconds" -> ChronoUnit.MILLIS;
			case "s", "sec", "secs", "second", "seconds" -> ChronoUnit.SECONDS;
			case "m", "min", "mins", "minute", "minutes" -> ChronoUnit.MINUTES;
			case "h", "hr", "hrs", "hour", "hours" -> ChronoUnit.HOURS;
			case "d", "day", "days" -> ChronoUnit.DAYS;
			case "w", "week", "weeks" -> ChronoUnit.WEEKS;
			default -> null;
		};
	}

}
