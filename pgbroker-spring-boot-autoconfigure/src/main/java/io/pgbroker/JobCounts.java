package io.pgbroker;

import java.time.Duration;
import java.util.List;
import java.util.Map;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * How many jobs wait, run or have failed. Up to 10,000 are counted on demand. More are
 * counted in the background every few seconds.
 * <p>
 * Immutable, and equal by its parts. A later release may add parts, so mock it in a test
 * rather than implement it.
 */
public interface JobCounts {

	/**
	 * {@return how long ago they were counted, or {@code null} if they have yet to be}
	 */
	@JsonProperty
	@Nullable Duration age();

	/**
	 * {@return the counts of each type, by name}
	 */
	@JsonProperty
	List<OfType> types();

	/**
	 * {@return the failed jobs by type and cause: the 100 most frequent}
	 */
	@JsonProperty
	List<Failures> failures();

	/**
	 * Return the number of jobs of all types in a state.
	 * @param state a state other than succeeded or cancelled, which are not counted
	 * @return the number
	 */
	default long total(JobState state) {
		return types().stream().mapToLong((type) -> type.jobs(state)).sum();
	}

	/**
	 * The jobs of one type.
	 */
	interface OfType {

		/**
		 * {@return the type's name}
		 */
		@JsonProperty
		String type();

		/**
		 * {@return their number in each state that has any}
		 */
		@JsonProperty
		Map<JobState, Long> jobs();

		/**
		 * {@return how long the oldest ready one has been due}
		 */
		@JsonProperty
		Duration oldestReady();

		/**
		 * Return their number in one state.
		 * @param state the state
		 * @return the number, which may be 0
		 */
		default long jobs(JobState state) {
			return jobs().getOrDefault(state, 0L);
		}

	}

	/**
	 * The jobs of one type whose last error has the same class.
	 */
	interface Failures {

		/**
		 * {@return the type's name}
		 */
		@JsonProperty
		String type();

		/**
		 * {@return the error's class}
		 */
		@JsonProperty
		String errorType();

		/**
		 * {@return their number}
		 */
		@JsonProperty
		long jobs();

		/**
		 * {@return the message of the newest}
		 */
		@JsonProperty
		@Nullable String exampleMessage();

	}

}
