package io.pgbroker;

import java.time.Instant;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * A run group as it was when it was looked up.
 * <p>
 * Immutable, and equal by its parts. A later release may add parts, so mock it in a test
 * rather than implement it.
 */
public interface JobGroup {

	/**
	 * {@return its id}
	 */
	@JsonProperty
	long id();

	/**
	 * {@return its name}
	 */
	@JsonProperty
	String name();

	/**
	 * {@return whether it has been sealed or cancelled}
	 */
	@JsonProperty
	boolean sealed();

	/**
	 * {@return when it was first sealed with no unfinished member}
	 */
	@JsonProperty
	@Nullable Instant completedAt();

	/**
	 * {@return the members that wait or run}
	 */
	@JsonProperty
	long unfinished();

	/**
	 * {@return the members that have succeeded}
	 */
	@JsonProperty
	long succeeded();

	/**
	 * {@return the members that have failed, and can be retried}
	 */
	@JsonProperty
	long failed();

	/**
	 * {@return the members that were cancelled}
	 */
	@JsonProperty
	long cancelled();

	/**
	 * {@return whose group it is, if anyone's}
	 */
	@JsonProperty
	@Nullable String tenant();

}
