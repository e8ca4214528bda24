package io.pgbroker.internal.cluster;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.payload.PayloadFields;
import org.jspecify.annotations.Nullable;

import org.springframework.util.function.SingletonSupplier;

/**
 * Tells the other nodes which payload fields this one reads, so that an older release
 * leaves a job with an added field to a newer one.
 */
final class FieldPublisher {

	private final SingletonSupplier<String> fields;

	/**
	 * Kept, so that a node which was taken for dead does not come back as a new release.
	 */
	private volatile @Nullable String published;

	FieldPublisher(Supplier<Map<String, PayloadFields>> fieldsByType) {
		this.fields = SingletonSupplier.of(() -> json(fieldsByType.get()));
	}

	private static String json(Map<String, PayloadFields> fieldsByType) {
		Map<String, Object> json = new HashMap<>();
		fieldsByType.forEach(
				(type, fields) -> json.put(type, Map.of("names", fields.names(), "fingerprint", fields.fingerprint())));
		return Columns.JSON.writeValueAsString(json);
	}

	/**
	 * Find the fields, which is slow the first time.
	 */
	void prepare() {
		this.fields.obtain();
	}

	void publish(NodeStore store) {
		String published = Objects.requireNonNullElseGet(this.published,
				() -> store.withGenerations(this.fields.obtain()));
		this.published = published;
		store.publish(published);
	}

}
