package io.pgbroker;

import org.springframework.core.ParameterizedTypeReference;

/**
 * A signal that {@link JobContext#awaitAnySignal} has received.
 */
public interface JobSignal {

	/**
	 * Return the name that it was sent under.
	 * @return the name
	 */
	String name();

	/**
	 * Decode its value.
	 * @param <T> the value's type
	 * @param type what to decode it as
	 * @return the value
	 */
	default <T> T value(Class<T> type) {
		return value(ParameterizedTypeReference.<T>forType(type));
	}

	/**
	 * As {@link #value(Class)}, for a generic type.
	 * @param <T> the value's type
	 * @param type what to decode it as
	 * @return the value
	 */
	<T> T value(ParameterizedTypeReference<T> type);

}
