package io.pgbroker.internal.admin;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeSet;

import io.pgbroker.JobAlert;
import io.pgbroker.JobAlert.Kind;
import io.pgbroker.JobCounts.OfType;
import io.pgbroker.JobNode;
import io.pgbroker.JobState;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.internal.admin.CensusStore.Live;
import io.pgbroker.internal.cron.CronProblems;
import io.pgbroker.internal.maintenance.HealthStore;
import io.pgbroker.internal.maintenance.HealthStore.DueSchedule;
import io.pgbroker.internal.outbox.OutboxStore;
import io.pgbroker.internal.support.Durations;
import org.jspecify.annotations.Nullable;

/**
 * One look for what needs attention, of what the caller may see.
 */
final class Alerts {

	/**
	 * Nobody can mend a lost node, so its alert has to end by itself.
	 */
	private static final Duration RECENTLY_LOST = Duration.ofHours(1);

	private final List<JobAlert> found = new ArrayList<>();

	private final Access access;

	private final HealthStore health;

	private final @Nullable String scope;

	private final boolean hasOutbox;

	Alerts(Access access, boolean hasOutbox) {
		this.access = access;
		this.health = new HealthStore(access.database());
		this.scope = access.tenants().scope();
		this.hasOutbox = hasOutbox;
	}

	List<JobAlert> find(Live jobs) {
		List<JobNode> nodes = this.health.nodesWithoutJobs();
		checkWorkers(nodes.stream().filter((node) -> node.state() != JobNode.State.LOST).toList(), jobs.types());
		if (this.access.tenants().current() == null) {
			nodes.forEach(this::checkHeartbeat);
		}
		jobs.types().forEach(this::checkErrors);
		if (CensusStore.isStale(jobs.age())) {
			add(Kind.COUNTS_STALE, null, (jobs.age() == null) ? "The jobs have yet to be counted."
					: "The jobs were last counted over a minute ago, so their numbers may be out of date.");
		}
		checkPauses(new Pauses(this.access));
		this.health.dueSchedules(this.scope).forEach(this::checkSchedule);
		if (this.scope == null) {
			checkUpkeep();
		}
		if (this.hasOutbox) {
			checkOutbox(new OutboxStore(this.access.database()).briefStatus(this.scope));
		}
		return this.found.stream().sorted(Comparator.comparing(JobAlert::kind)).toList();
	}

	private void checkWorkers(List<JobNode> workers, List<OfType> types) {
		if (workers.isEmpty()) {
			add(Kind.NO_WORKER, null, "No worker node is running, so no job runs and no schedule fires.");
			return;
		}
		List<JobNode.Queue> queues = workers.stream().flatMap((node) -> node.queues().stream()).toList();
		for (OfType type : types) {
			long ready = type.jobs(JobState.READY);
			List<JobNode.Queue> own = queues.stream().filter((queue) -> queue.types().contains(type.type())).toList();
			if (ready > 0 && own.stream().noneMatch(JobNode.Queue::running)) {
				add(Kind.NO_HANDLER, type.type(), jobs(ready, type, "is", "are") + " ready, and "
						+ (own.isEmpty() ? "no node has a handler for it." : "its queue is stopped on every node."));
			}
		}
	}

	private void checkHeartbeat(JobNode node) {
		if (node.state() == JobNode.State.LATE) {
			add(Kind.NODE_LATE, node.name(), "The node " + node.name() + " has missed a heartbeat.");
		}
		else if (node.state() == JobNode.State.LOST && node.silence().compareTo(RECENTLY_LOST) < 0) {
			add(Kind.NODE_LOST, node.name(), "The node " + node.name() + " has gone without shutting down.");
		}
	}

	private void checkErrors(OfType type) {
		long failed = type.jobs(JobState.FAILED);
		if (failed > 0) {
			add(Kind.JOBS_FAILED, type.type(), jobs(failed, type, "has", "have") + " failed for good.");
		}
		if (type.retrying() > 0) {
			add(Kind.JOBS_RETRYING, type.type(),
					jobs(type.retrying(), type, "is", "are") + " retrying after an error.");
		}
	}

	private void checkPauses(Pauses pauses) {
		new TreeSet<>(pauses.queues())
			.forEach((name) -> add(Kind.QUEUE_PAUSED, name, "The queue '" + name + "' is paused."));
		new TreeSet<>(pauses.types())
			.forEach((name) -> add(Kind.TYPE_PAUSED, name, "The type '" + name + "' is paused."));
		new TreeSet<>(pauses.tenants())
			.forEach((name) -> add(Kind.TENANT_PAUSED, name, "The tenant '" + name + "' is paused."));
	}

	private void checkSchedule(DueSchedule schedule) {
		String subject = "The schedule '" + schedule.name() + "'"
				+ ((schedule.tenant() != null) ? " of tenant '" + schedule.tenant() + "'" : "");
		Optional<String> problem = CronProblems.of(schedule.cron(), schedule.zone());
		if (problem.isPresent()) {
			this.found.add(new JobAlertRecord(Kind.SCHEDULE_INVALID, schedule.name(), schedule.tenant(),
					subject + " cannot fire: its " + problem.get()));
		}
		else if (schedule.dueFor().compareTo(HealthStore.NOTEWORTHY_LAG) > 0) {
			this.found.add(new JobAlertRecord(Kind.SCHEDULE_OVERDUE, schedule.name(), schedule.tenant(),
					subject + " is overdue by " + minutes(schedule.dueFor()) + "."));
		}
	}

	/**
	 * These may name the jobs of any tenant.
	 */
	private void checkUpkeep() {
		this.health.failingRecheck().ifPresent((problem) -> add(Kind.DEPENDENCIES_STUCK, null, problem));
		this.health.scheduleDelays().clockProblem().ifPresent((problem) -> add(Kind.CLOCK_BEHIND, null, problem));
		this.health.unprunedHistory().ifPresent((problem) -> add(Kind.HISTORY_NOT_PRUNED, null, problem));
	}

	private void checkOutbox(OutboxAdmin.Status outbox) {
		if (outbox.problem() != null) {
			add(Kind.RELAY_STUCK, null, "The outbox is not being relayed. " + outbox.problem());
		}
		else if (outbox.lag().compareTo(HealthStore.NOTEWORTHY_LAG) > 0) {
			add(Kind.RELAY_STUCK, null,
					"The oldest message in the outbox has waited " + minutes(outbox.lag()) + " to be relayed.");
		}
		if (outbox.parked() > 0) {
			add(Kind.MESSAGES_PARKED, null, "The outbox has parked messages, which hold back their keys.");
		}
	}

	private void add(Kind kind, @Nullable String subject, String description) {
		this.found.add(new JobAlertRecord(kind, subject, null, description));
	}

	private static String jobs(long number, OfType type, String singular, String plural) {
		return String.format(Locale.ROOT, "%,d %s of type '%s' %s", number, (number == 1) ? "job" : "jobs", type.type(),
				(number == 1) ? singular : plural);
	}

	private static String minutes(Duration duration) {
		return Durations.roughly(duration.truncatedTo(ChronoUnit.MINUTES));
	}

}
