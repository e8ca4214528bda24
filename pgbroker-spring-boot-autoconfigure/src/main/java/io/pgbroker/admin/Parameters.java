package io.pgbroker.admin;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.temporal.TemporalAccessor;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

import io.pgbroker.JobQuery;
import io.pgbroker.JobState;
import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * A request's parameters, as people type them. A bad one is an
 * {@link IllegalArgumentException} that names it.
 */
public final class Parameters {

	private static final List<String> KNOWN = List.of("id", "type", "state", "tenant", "key", "since", "until", "error",
			"cause", "before", "name", "spread", "after");

	private final Map<String, String> values = new LinkedHashMap<>();

	public Parameters(Function<String, @Nullable String> source) {
		for (String name : KNOWN) {
			String value = source.apply(name);
			if (StringUtils.hasText(value)) {
				this.values.put(name, name.equals("key") ? value : value.strip());
			}
		}
	}

	public Map<String, String> values() {
		return Collections.unmodifiableMap(this.values);
	}

	public Optional<String> text(String name) {
		return Optional.ofNullable(this.values.get(name));
	}

	String required(String name) {
		return text(name).orElseThrow(() -> new IllegalArgumentException(name + " is missing."));
	}

	public Optional<Long> number(String name) {
		return text(name).map((text) -> number(name, text));
	}

	public static long number(String name, String text) {
		Assert.isTrue(text.matches("#?\\d{1,18}"), () -> name + " is '" + text + "', and must be a number.");
		return Long.parseLong(text.replace("#", ""));
	}

	public JobQuery query() {
		return new JobQuery(number("id").orElse(null), this.values.get("type"),
				text("state").map(Parameters::state).orElse(null), this.values.get("tenant"), this.values.get("key"),
				time("since"), time("until"), this.values.get("error"), this.values.get("cause"),
				number("before").orElse(null));
	}

	private static JobState state(String text) {
		return Arrays.stream(JobState.values())
			.filter((state) -> state.name().equalsIgnoreCase(text))
			.findFirst()
			.orElseThrow(() -> new IllegalArgumentException(
					"state is '" + text + "', and must be one of " + List.of(JobState.values()) + "."));
	}

	/**
	 * A date, or a date and time, in UTC unless it has an offset.
	 */
	private @Nullable Instant time(String name) {
		String text = this.values.get(name);
		if (text == null) {
			return null;
		}
		try {
			String clean = text.toUpperCase(Locale.ROOT).replaceFirst("\\s*UTC$", "").replaceFirst("\\s+", "T");
			TemporalAccessor time = DateTimeFormatter.ISO_DATE_TIME
				.parseBest(clean.contains("T") ? clean : clean + "T00:00", OffsetDateTime::from, LocalDateTime::from);
			return (time instanceof LocalDateTime local) ? local.toInstant(ZoneOffset.UTC) : Instant.from(time);
		}
		catch (DateTimeParseException ex) {
			throw new IllegalArgumentException(
					name + " is '" + text + "', and must be a time such as 2030-01-31 08:00, in UTC.", ex);
		}
	}

	@Override
	public String toString() {
		return this.values.toString();
	}

}
