package io.pgbroker.internal.admin;

import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.stream.Stream;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobState;
import io.pgbroker.JobTemplate;
import io.pgbroker.internal.payload.PayloadText;
import io.pgbroker.internal.support.Durations;

/**
 * The commands on one job. One that changes nothing says why.
 */
final class JobCommands {

	private static final String ONLY_FAILED = "Only a failed job can be retried.";

	private final JobAdmin admin;

	private final JobTemplate jobs;

	private final InstantSource clock;

	JobCommands(JobAdmin admin, JobTemplate jobs, InstantSource clock) {
		this.admin = admin;
		this.jobs = jobs;
		this.clock = clock;
	}

	List<Command> all() {
		return List.of(command("reschedule", this::reschedule, "at"), command("retry-with", this::retryWith, "payload"),
				command("retry-from", this::retryFrom, "step"), command("run-again", (id, parameters) -> runAgain(id)),
				command("signal", this::signal, "name", "value"));
	}

	private static Command command(String verb, BiFunction<Long, Parameters, CommandResult> work, String... taken) {
		return new Command("jobs " + verb, Stream.concat(Stream.of("id"), Stream.of(taken)).toList(),
				(parameters) -> work.apply(Parameters.number("id", parameters.required("id")), parameters));
	}

	private CommandResult reschedule(long id, Parameters parameters) {
		return this.jobs.reschedule(id, start(parameters.required("at"))) ? CommandResult.of(true) : unchanged(id,
				"A job can be moved while it waits for its time, a worker or its parents, or for its key unless it has begun.");
	}

	/**
	 * Read a time, or a duration from now.
	 */
	private Instant start(String text) {
		return text.matches("\\d+-.*") ? Parameters.time("at", text)
				: this.clock.instant().plus(Durations.parse("at", text));
	}

	private CommandResult retryWith(long id, Parameters parameters) {
		return this.admin.retryWith(id, parameters.required("payload")) ? CommandResult.of(true)
				: unchanged(id, ONLY_FAILED);
	}

	private CommandResult retryFrom(long id, Parameters parameters) {
		long step = Parameters.number("step", parameters.required("step"));
		if (step <= Integer.MAX_VALUE && this.admin.retryFrom(id, (int) step)) {
			return CommandResult.of(true);
		}
		boolean hasFailed = this.jobs.find(id).filter((job) -> job.state() == JobState.FAILED).isPresent();
		return unchanged(id, hasFailed ? "It has no step " + step + "." : ONLY_FAILED);
	}

	private CommandResult runAgain(long id) {
		return this.admin.runAgain(id)
			.map((copy) -> CommandResult.enqueued(copy).saying("A copy is enqueued."))
			.orElseGet(() -> unchanged(id, "Only a job that has succeeded or was cancelled can run again."));
	}

	private CommandResult signal(long id, Parameters parameters) {
		Object value = PayloadText.parse("The signal's value", parameters.text("value").orElse("{}"));
		return this.jobs.signal(id, parameters.required("name"), value) ? CommandResult.of(true)
				: unchanged(id, "A job that has ended takes no signals.");
	}

	private CommandResult unchanged(long id, String rule) {
		return CommandResult.of(false)
			.saying("Nothing was changed. " + this.jobs.find(id)
				.map((job) -> "The state of job " + id + " is " + job.state().name().toLowerCase(Locale.ROOT) + ". "
						+ rule)
				.orElse("There is no job " + id + "."));
	}

}
