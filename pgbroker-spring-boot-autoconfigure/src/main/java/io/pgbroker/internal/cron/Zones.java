package io.pgbroker.internal.cron;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

import io.pgbroker.internal.support.Spelling;
import org.jspecify.annotations.Nullable;

/**
 * Reads the names of time zones, whatever their letter case and spaces.
 */
public final class Zones {

	private static final Map<String, String> IDS = ZoneId.getAvailableZoneIds()
		.stream()
		.collect(Collectors.toMap(Zones::fold, (id) -> id, (one, other) -> one));

	private Zones() {
	}

	/**
	 * Parse an IANA name or a fixed offset.
	 * @throws IllegalArgumentException with a sentence about the text
	 */
	public static ZoneId parse(String text) {
		String folded = fold(text);
		try {
			return ZoneId.of(IDS.getOrDefault(folded, folded));
		}
		catch (DateTimeException ex) {
			if (folded.matches("[A-Z]{2,4}")) {
				throw new IllegalArgumentException(
						"zone '" + text + "' is an abbreviation, which can stand for several "
								+ "zones. Use an IANA name such as America/Chicago.");
			}
			throw new IllegalArgumentException("zone '" + text + "' is unknown. "
					+ Spelling.closest(folded, IDS.keySet())
						.map((close) -> "Did you mean " + IDS.get(close) + "?")
						.orElse("Use an IANA name such as Europe/Zurich."));
		}
	}

	/**
	 * Return the zone of a schedule that names none.
	 */
	static ZoneId fallback(@Nullable ZoneId configured, ZoneId jvm) {
		if (configured == null && !jvm.normalized().equals(ZoneOffset.UTC)) {
			throw new IllegalArgumentException("zone is missing, and could mean UTC or this JVM's " + jvm
					+ ". Give the schedule a zone, or set pgbroker.cron.zone.");
		}
		return (configured != null) ? configured : ZoneId.of("UTC");
	}

	private static String fold(String name) {
		return name.replaceAll("(?U)[\\s_]", "").toUpperCase(Locale.ROOT);
	}

}
