package io.pgbroker.internal.admin;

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
import java.util.stream.Stream;

import io.pgbroker.JobQuery;
import io.pgbroker.JobState;

import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * A request's parameters, as people type them. A bad one is an
 * {@link IllegalArgumentException} that names it.
 */
public final class Parameters {

	/**
	 * The names of the parts of a {@link JobQuery}.
	 */
	public static final List<String> JOB_FILTERS = List.of("id", "type", "state", "tenant", "key", "since", "until",
			"error", "cause", "before");

	static final List<String> KNOWN = Stream.concat(JOB_FILTERS.stream(), Stream.of("name", "spread", "after"))
		.toList();

	private final List<String> names;

	private final Map<String, String> values = new LinkedHashMap<>();

	public Parameters(Map<String, String> given) {
		this.names = List.copyOf(given.keySet());
		for (String name : KNOWN) {
			String value = given.get(name);
			if (StringUtils.hasText(value)) {
				this.values.put(name, name.equals("key") ? value : value.strip());
			}
		}
	}

	/**
	 * Return the name of each parameter that was sent, even if it is unknown or blank.
	 */
	List<String> names() {
		return this.names;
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

	/**
	 * Return the query of the filters that have a value.
	 */
	public JobQuery query() {
		JobQuery query = JobQuery.ALL;
		for (Map.Entry<String, String> parameter : this.values.entrySet()) {
			String text = parameter.getValue();
			query = switch (parameter.getKey()) {
				case "id" -> query.id(number("id", text));
				case "type" -> query.type(text);
				case "state" -> query.state(state(text));
				case "tenant" -> query.tenant(text);
				case "key" -> query.key(text);
				case "since" -> query.since(time("since", text));
				case "until" -> query.until(time("until", text));
				case "error" -> query.error(text);
				case "cause" -> query.cause(text);
				case "before" -> query.before(number("before", text));
				default -> query;
			};
		}
		return query;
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
	private static Instant time(String name, String text) {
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
