package io.pgbroker.internal.cron;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.function.Supplier;

/**
 * Reads a declared schedule's start or end: a date, with or without a time and an offset.
 */
final class Dates {

	private Dates() {
	}

	/**
	 * Parse the value of an attribute.
	 * @param timeOfDay what a date alone stands for
	 * @param zone asked only if the text has no offset
	 * @throws IllegalArgumentException with a sentence that names the attribute
	 */
	static Instant parse(String attribute, String text, LocalTime timeOfDay, Supplier<ZoneId> zone) {
		String iso = text.strip().replaceFirst("\\s+", "T").replaceAll("\\s", "");
		try {
			TemporalAccessor time = iso.matches("[\\d-]+") ? LocalDate.parse(iso).atTime(timeOfDay)
					: DateTimeFormatter.ISO_DATE_TIME.parseBest(iso, ZonedDateTime::from, LocalDateTime::from);
			return Instant.from((time instanceof LocalDateTime local) ? local.atZone(zone.get()) : time);
		}
		catch (DateTimeException ex) {
			throw new IllegalArgumentException(attribute + " '" + text
					+ "' is not a date or time, such as 2030-01-31, 2030-01-31 08:00 or 2030-01-31T08:00Z.");
		}
	}

}
