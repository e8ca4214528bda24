package io.pgbroker.internal.dashboard;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

import io.pgbroker.JobAttempt;
import io.pgbroker.JobDetails;
import io.pgbroker.JobError;
import io.pgbroker.JobPayload;
import io.pgbroker.JobStep;
import io.pgbroker.JobTimelineEntry;
import io.pgbroker.internal.support.Durations;
import org.jspecify.annotations.Nullable;

/**
 * The part of a job's timeline that one page shows.
 *
 * @param leftOut how many entries are not among the rows
 * @param later where the next page begins, or 0 on the last
 */
record TimelineRows(List<Row> rows, int leftOut, @Nullable String earlier, int later) {

	static final int LATEST_ENTRIES = 50;

	private static final int PAGE_ENTRIES = 500;

	private static final int VALUE_LENGTH = 200;

	/**
	 * Return the enqueue, the attempts, and the latest of the rest.
	 * @param unread how many earlier steps and signals the details lack
	 */
	static TimelineRows latest(JobDetails details, int unread) {
		List<JobTimelineEntry> all = details.timeline();
		List<Row> rows = IntStream.range(0, all.size())
			.filter((i) -> i == 0 || i >= all.size() - LATEST_ENTRIES || all.get(i).attempt() != null)
			.mapToObj((i) -> new Row((i == 0) ? 0 : unread + i, all.get(i)))
			.toList();
		return new TimelineRows(rows, unread + all.size() - rows.size(), null, 0);
	}

	static TimelineRows from(JobDetails details, long wanted) {
		List<JobTimelineEntry> all = details.timeline();
		int first = (int) Math.min(wanted, all.size() - 1L);
		int end = Math.min(first + PAGE_ENTRIES, all.size());
		return new TimelineRows(IntStream.range(first, end).mapToObj((i) -> new Row(i, all.get(i))).toList(), 0,
				(first > 0) ? String.valueOf(Math.max(0, first - PAGE_ENTRIES)) : null, (end < all.size()) ? end : 0);
	}

	record Row(int place, JobTimelineEntry entry) {

		/**
		 * Return what stays the same at a refresh, so that an open stack trace stays
		 * open. The place of an early attempt shifts as later steps are added.
		 */
		String key() {
			JobAttempt attempt = this.entry.attempt();
			return (attempt != null) ? "attempt-" + attempt.number() : String.valueOf(this.place);
		}

		boolean isEnqueue() {
			return this.entry.kind() == JobTimelineEntry.Kind.ENQUEUED;
		}

		boolean isCancellation() {
			return this.entry.kind() == JobTimelineEntry.Kind.CANCELLED;
		}

		@Nullable Attempt attempt() {
			JobAttempt attempt = this.entry.attempt();
			return (attempt != null) ? new Attempt(attempt) : null;
		}

		@Nullable Step step() {
			JobStep step = this.entry.step();
			return (step != null) ? new Step(step) : null;
		}

	}

	record Attempt(JobAttempt it) {

		@Nullable String took() {
			return length(this.it.duration());
		}

		@Nullable Failure failure() {
			JobError error = this.it.error();
			return (error != null) ? new Failure(error) : null;
		}

		/**
		 * Whether the job got a fresh set of attempts before this one.
		 */
		boolean startsOver() {
			JobError error = this.it.error();
			return error != null && error.attempt() == 1 && this.it.number() > 1;
		}

	}

	record Failure(JobError error) {

		boolean hasCause() {
			return !this.error.rootType().equals(this.error.type())
					|| !this.error.rootMessage().equals(this.error.message());
		}

	}

	record Step(JobStep it) {

		String label() {
			return switch (this.it.kind()) {
				case STEP -> "Step";
				case SLEEP -> "Sleep";
				case SIGNAL -> "Wait for a signal";
				case CHILD -> "Child";
			};
		}

		String status() {
			return this.it.state().name().toLowerCase(Locale.ROOT).replace('_', ' ');
		}

		/**
		 * Return the job state whose colour it takes.
		 */
		String colour() {
			return switch (this.it.state()) {
				case WAITING, TIMED_OUT -> "BLOCKED";
				default -> this.it.state().name();
			};
		}

		boolean isRepeat() {
			return this.it.occurrence() > 1;
		}

		@Nullable Instant waitsUntil() {
			return (this.it.state() == JobStep.State.WAITING) ? this.it.until() : null;
		}

		@Nullable String took() {
			Instant start = this.it.startedAt();
			Instant end = this.it.finishedAt();
			return (start != null && end != null) ? length(Duration.between(start, end)) : null;
		}

		@Nullable String value() {
			JobPayload result = this.it.result();
			return (result != null) ? ShownText.of(result, VALUE_LENGTH).text() : null;
		}

	}

	private static @Nullable String length(@Nullable Duration duration) {
		if (duration == null) {
			return null;
		}
		return (duration.toMillis() < 1) ? "under 1 ms" : Durations.roughly(duration);
	}

}
