package io.pgbroker.internal.payload;

import java.util.Set;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

/**
 * Collects the stored fields that a class does not know, while a thread decodes a value.
 * Passing them through Jackson would take a new reader for each job.
 */
final class DroppedFields {

	private static final ThreadLocal<@Nullable Set<String>> collected = new ThreadLocal<>();

	private DroppedFields() {
	}

	static Object collect(Set<String> names, Supplier<Object> decoding) {
		collected.set(names);
		try {
			return decoding.get();
		}
		finally {
			// Removing the entry would have the next job allocate another.
			collected.set(null);
		}
	}

	static void add(String stored) {
		Set<String> names = collected.get();
		if (names != null) {
			names.add(FieldNames.letters(stored));
		}
	}

}
