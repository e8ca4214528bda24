package io.pgbroker.internal.dashboard;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

import io.pgbroker.internal.support.Durations;

/**
 * Times as the pages show them. Every clock time is in UTC, as are the charts and the
 * search.
 */
final class Times {

	private static final DateTimeFormatter CLOCK = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss 'UTC'", Locale.ROOT)
		.withZone(ZoneOffset.UTC);

	private Times() {
	}

	static String clock(Instant time) {
		return CLOCK.format(time);
	}

	/**
	 * Return HTML with the clock time, and how far that is from now.
	 */
	static String element(Instant time, Instant now) {
		Duration distance = Duration.ofSeconds(Duration.between(time, now).abs().toSeconds());
		String relative = distance.isZero() ? "just now"
				: time.isAfter(now) ? "in " + Durations.roughly(distance) : Durations.roughly(distance) + " ago";
		return "<time datetime=\"" + time + "\"><span>" + clock(time) + "</span> <small>" + relative
				+ "</small></time>";
	}

}
