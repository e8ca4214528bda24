package io.pgbroker;

import java.time.Duration;
import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;

/**
 * How many jobs wait, run or have failed. Up to 10,000 are counted on demand. More are
 * counted in the background every few seconds.
 *
 * @param age how long ago they were counted, or {@code null} if they have yet to be
 * @param types the counts of each type, by name
 * @param failures the failed jobs by type and cause: the 100 most frequent
 */
public record JobCounts(@Nullable Duration age, List<OfType> types, List<Failures> failures) {

	/**
	 * Return the number of jobs of all types in a state.
	 * @param state a state other than succeeded or cancelled, which are not counted
	 * @return the number
	 */
	public long total(JobState state) {
		return this.types.stream().mapToLong((type) -> type.jobs(state)).sum();
	}

	/**
	 * The jobs of one type.
	 *
	 * @param type the type's name
	 * @param jobs their number in each state that has any
	 * @param oldestReady how long the oldest ready one has been due
	 */
	public record OfType(String type, Map<JobState, Long> jobs, Duration oldestReady) {

		public long jobs(JobState state) {
			return this.jobs.getOrDefault(state, 0L);
		}

	}

	/**
	 * The jobs of one type whose last error has the same class.
	 *
	 * @param type the type's name
	 * @param errorType the error's class
	 * @param jobs their number
	 * @param exampleMessage the message of the newest
	 */
	public record Failures(String type, String errorType, long jobs, @Nullable String exampleMessage) {
	}

}
