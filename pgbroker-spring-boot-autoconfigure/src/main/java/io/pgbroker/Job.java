package io.pgbroker;

import java.time.Instant;
import java.util.List;
import java.util.Map;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * A job as it was when it was looked up.
 * <p>
 * Immutable, and equal by its parts. A later release may add parts, so mock it in a test
 * rather than implement it.
 */
public interface Job {

	/**
	 * {@return the job's id}
	 */
	@JsonProperty
	long id();

	/**
	 * {@return the type's name}
	 */
	@JsonProperty
	String type();

	/**
	 * {@return where the job is in its life}
	 */
	@JsonProperty
	JobState state();

	/**
	 * {@return how many attempts it has used, counting the one that is running}
	 */
	@JsonProperty
	int attempt();

	/**
	 * {@return its priority; higher runs first}
	 */
	@JsonProperty
	int priority();

	/**
	 * {@return what it is about, if that was given}
	 */
	@JsonProperty
	@Nullable String key();

	/**
	 * {@return its headers}
	 */
	@JsonProperty
	Map<String, String> headers();

	/**
	 * {@return its payload, as stored}
	 */
	@JsonProperty
	JobPayload payload();

	/**
	 * {@return when it was enqueued}
	 */
	@JsonProperty
	Instant enqueuedAt();

	/**
	 * {@return when it is, or last was, due}
	 */
	@JsonProperty
	Instant runAt();

	/**
	 * {@return when it succeeded, failed or was cancelled}
	 */
	@JsonProperty
	@Nullable Instant finishedAt();

	/**
	 * {@return the errors of its latest 25 failed attempts, oldest first}
	 */
	@JsonProperty
	List<JobError> errors();

	/**
	 * {@return whose job it is, if anyone's}
	 */
	@JsonProperty
	@Nullable String tenant();

}
