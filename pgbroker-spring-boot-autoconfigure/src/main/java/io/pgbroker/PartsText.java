package io.pgbroker;

import java.util.StringJoiner;

import org.jspecify.annotations.Nullable;

/**
 * Builds a request's {@code toString()}, with only the parts that were given.
 */
final class PartsText {

	private final StringJoiner text;

	PartsText(String typeName) {
		this.text = new StringJoiner(", ", typeName + "[", "]");
	}

	PartsText add(String name, @Nullable Object value) {
		if (value != null) {
			this.text.add(name + "=" + value);
		}
		return this;
	}

	PartsText addUnless(String name, Object value, Object byDefault) {
		return value.equals(byDefault) ? this : add(name, value);
	}

	@Override
	public String toString() {
		return this.text.toString();
	}

}
