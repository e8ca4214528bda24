package io.pgbroker;

import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * All that is known about one job.
 *
 * @param job the job
 * @param result what its handler returned, as stored
 * @param waitReason why it is not running, if it waits
 * @param progress what its handler has reported, while it runs
 * @param node the name of the node that runs it
 * @param dependencies some of those within three steps of it. Those of a finished child
 * are soon pruned
 */
public record JobDetails(Job job, @Nullable JobPayload result, @Nullable WaitReason waitReason,
		@Nullable Progress progress, @Nullable String node, List<Dependency> dependencies) {

	/**
	 * Why a job is not running.
	 *
	 * @param kind the kind of reason
	 * @param description a sentence that names the time, parent, limit or pause
	 */
	public record WaitReason(Kind kind, String description) {

		/**
		 * The kinds of reason. Of several, the first is given.
		 */
		public enum Kind {

			PARENT, NOT_DUE, PAUSED, NO_HANDLER, LIMIT, WORKERS_BUSY

		}

	}

	/**
	 * How far a handler has got.
	 *
	 * @param done the units that it has done
	 * @param total the units that there are
	 * @param note what it is doing
	 */
	public record Progress(long done, long total, String note) {
	}

	/**
	 * One job's wait for another.
	 *
	 * @param parent the job that comes first
	 * @param child the job that waits
	 * @param depth how many steps the parent comes after the inspected job, which is
	 * negative for its ancestors
	 */
	public record Dependency(JobSummary parent, JobSummary child, int depth) {
	}

}
