package io.pgbroker.internal.dashboard;

import java.util.HashMap;
import java.util.Map;

import org.jspecify.annotations.Nullable;

import org.springframework.http.HttpStatus;

/**
 * What to show.
 *
 * @param section the entry of the navigation that it belongs to
 * @param model what its template reads
 */
record View(HttpStatus status, String section, String template, String title, Map<String, Object> model) {

	static View of(String section, String template, String title) {
		return new View(HttpStatus.OK, section, template, title, new HashMap<>());
	}

	static View problem(HttpStatus status, String problem) {
		return new View(status, "", "problem", status.getReasonPhrase(), Map.of("problem", problem));
	}

	/**
	 * Add to the model, unless the value is {@code null}.
	 */
	View with(String name, @Nullable Object value) {
		if (value != null) {
			this.model.put(name, value);
		}
		return this;
	}

}
