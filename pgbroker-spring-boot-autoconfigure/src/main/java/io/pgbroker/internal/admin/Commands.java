package io.pgbroker.internal.admin;

import java.time.Duration;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;

import io.pgbroker.JobAction;
import io.pgbroker.EnqueuedJob;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobAdmin.Chunk;
import io.pgbroker.JobGroups;
import io.pgbroker.JobQuery;
import io.pgbroker.JobSchedules;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.internal.support.Durations;
import io.pgbroker.internal.tenancy.Tenants;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/**
 * Turns the text that the dashboard and the endpoint receive into calls of
 * {@link JobAdmin} and the other public beans, and logs who changed what.
 */
public final class Commands {

	private static final Log audit = LogFactory.getLog("io.pgbroker.audit");

	private static final long NANOS_PER_REQUEST = Duration.ofSeconds(1).toNanos();

	private final JobAdmin admin;

	private final JobSchedules schedules;

	private final JobGroups groups;

	private final @Nullable OutboxAdmin outbox;

	private final Tenants tenants;

	public Commands(JobAdmin admin, JobSchedules schedules, JobGroups groups, @Nullable OutboxAdmin outbox,
			Tenants tenants) {
		this.tenants = tenants;
		this.admin = admin;
		this.schedules = schedules;
		this.groups = groups;
		this.outbox = outbox;
	}

	/**
	 * Carry out a command. One on jobs stops after about a second, and says where to go
	 * on.
	 * @throws IllegalArgumentException if it makes no sense
	 */
	public Chunk execute(String user, String subject, String verb, Parameters parameters) {
		String command = user + ((this.tenants.current() != null) ? " of " + this.tenants.current() : "") + ": " + verb
				+ " " + subject + " " + parameters;
		// Before it is done, since a failure may leave part of it done.
		audit.info(command.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " "));
		CommandFilters.check(subject, verb, parameters);
		Supplier<Chunk> work = () -> subject.equals("jobs") ? onJobs(verb, parameters)
				: new Chunk(onOne(subject + " " + verb, parameters), null);
		return subject.equals("schedules") ? asNamedTenant(parameters, work) : work.get();
	}

	/**
	 * Schedules are named within a tenant, so someone who sees all has to pick one.
	 */
	public <T> T asNamedTenant(Parameters parameters, Supplier<T> work) {
		String tenant = parameters.text("tenant").orElse(null);
		return (tenant != null && this.tenants.scope() == null) ? this.tenants.callAs(tenant, work) : work.get();
	}

	private Chunk onJobs(String verb, Parameters parameters) {
		JobAction action = switch (verb) {
			case "retry" -> JobAction.retryOver(spread(parameters));
			case "run-now" -> new JobAction(JobAction.Kind.RUN_NOW, spread(parameters));
			case "cancel" -> JobAction.CANCEL;
			case "delete" -> JobAction.DELETE;
			default -> throw new IllegalArgumentException(
					"Jobs take retry, run-now, cancel or delete, and not '" + verb + "'.");
		};
		JobQuery rest = parameters.query();
		Assert.isTrue(!rest.before(0).equals(JobQuery.ALL.before(0)),
				"Say which jobs: by id, type, state, tenant, key, since, until, error or cause.");
		long changed = 0;
		long start = System.nanoTime();
		while (rest != null && System.nanoTime() - start < NANOS_PER_REQUEST) {
			Chunk chunk = this.admin.applyToChunk(action, rest);
			changed += chunk.changed();
			rest = chunk.rest();
		}
		return new Chunk(changed, rest);
	}

	private static Duration spread(Parameters parameters) {
		return parameters.text("spread").map((text) -> Durations.parse("spread", text)).orElse(Duration.ZERO);
	}

	private long onOne(String command, Parameters parameters) {
		return switch (command) {
			case "types pause" -> always(this.admin::pauseType, parameters);
			case "types resume" -> always(this.admin::resumeType, parameters);
			case "queues pause" -> always(this.admin::pauseQueue, parameters);
			case "queues resume" -> always(this.admin::resumeQueue, parameters);
			case "tenants pause" -> always(this.admin::pauseTenant, parameters);
			case "tenants resume" -> always(this.admin::resumeTenant, parameters);
			case "schedules pause" -> count(this.schedules.pause(parameters.required("name")));
			case "schedules resume" -> count(this.schedules.resume(parameters.required("name")));
			case "schedules trigger" ->
				count(this.schedules.trigger(parameters.required("name")).filter(EnqueuedJob::created).isPresent());
			case "groups retry" -> this.groups.retryFailed(Parameters.number("name", parameters.required("name")));
			case "groups cancel" -> count(this.groups.cancel(Parameters.number("name", parameters.required("name"))));
			case "messages retry" -> count(outbox().retry(UUID.fromString(parameters.required("name"))));
			case "messages discard" -> count(outbox().discard(UUID.fromString(parameters.required("name"))));
			case "messages retry-all" -> outbox().retryAll();
			default -> throw new IllegalArgumentException("There is no command '" + command + "'.");
		};
	}

	private OutboxAdmin outbox() {
		Assert.isTrue(this.outbox != null, "The outbox is off.");
		return this.outbox;
	}

	private static long always(Consumer<String> change, Parameters parameters) {
		change.accept(parameters.required("name"));
		return 1;
	}

	private static long count(boolean changed) {
		return changed ? 1 : 0;
	}

}
