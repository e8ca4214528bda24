package io.pgbroker.internal.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.json.JsonMapper;

/**
 * Converts between Java values and columns. A batch travels as one array for each column.
 */
public final class Columns {

	/**
	 * Not the application's mapper: what is stored must not depend on its settings.
	 */
	public static final JsonMapper JSON = JsonMapper.builder().build();

	private static final TypeReference<LinkedHashMap<String, String>> HEADERS = new TypeReference<>() {
	};

	private Columns() {
	}

	/**
	 * An array of each value's text. PostgreSQL reads that of an {@link Instant} or a
	 * {@link Duration}, which is ISO 8601, as a timestamp or an interval.
	 */
	public static <T> @Nullable String[] texts(List<T> rows, Function<T, @Nullable Object> column) {
		@Nullable String[] texts = new String[rows.size()];
		for (int i = 0; i < texts.length; i++) {
			Object value = column.apply(rows.get(i));
			texts[i] = (value != null) ? value.toString() : null;
		}
		return texts;
	}

	/**
	 * The text of an array of numbers or times, as an element of another array.
	 */
	public static @Nullable String array(List<?> values) {
		return values.isEmpty() ? null
				: values.stream().map(Object::toString).collect(Collectors.joining(",", "{", "}"));
	}

	public static Instant instant(ResultSet row, int column) throws SQLException {
		return row.getObject(column, OffsetDateTime.class).toInstant();
	}

	public static @Nullable Instant optionalInstant(ResultSet row, int column) throws SQLException {
		OffsetDateTime time = row.getObject(column, OffsetDateTime.class);
		return (time != null) ? time.toInstant() : null;
	}

	public static Duration seconds(ResultSet row, int column) throws SQLException {
		return Duration.ofMillis(Math.max(0, Math.round(row.getDouble(column) * 1000)));
	}

	public static Instant instant(ResultSet row, String column) throws SQLException {
		return instant(row, row.findColumn(column));
	}

	public static @Nullable String tenant(ResultSet row, int column) throws SQLException {
		String tenant = row.getString(column);
		return tenant.isEmpty() ? null : tenant;
	}

	public static @Nullable String json(Map<String, String> headers) {
		return headers.isEmpty() ? null : JSON.writeValueAsString(headers);
	}

	public static Map<String, String> headers(@Nullable String json) {
		return (json != null) ? Collections.unmodifiableMap(JSON.readValue(json, HEADERS)) : Map.of();
	}

}
