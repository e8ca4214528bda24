package io.pgbroker.internal.dashboard;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.function.Function;
import java.util.stream.Stream;

import io.pgbroker.Job;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobCounts;
import io.pgbroker.JobDetails;
import io.pgbroker.JobError;
import io.pgbroker.JobGroup;
import io.pgbroker.JobPayload;
import io.pgbroker.JobQuery;
import io.pgbroker.JobSchedule;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.internal.admin.Parameters;
import io.pgbroker.internal.admin.QueueTotals;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;
import org.springframework.http.HttpStatus;
import org.springframework.util.StringUtils;

/**
 * Gathers what each page shows, from the public beans alone.
 */
public final class Pages {

	private static final int PAGE_SIZE = 50;

	private static final int MAX_SHOWN_CHARACTERS = 100_000;

	private static final List<JobState> LIVE = List.of(JobState.READY, JobState.RUNNING, JobState.SCHEDULED,
			JobState.BLOCKED, JobState.FAILED);

	private static final DateTimeFormatter FIRING = DateTimeFormatter.ofPattern("EEE d MMM uuuu, HH:mm:ss",
			Locale.ENGLISH);

	private final JobAdmin admin;

	private final JobSchedules schedules;

	private final @Nullable OutboxAdmin outbox;

	public Pages(JobAdmin admin, JobSchedules schedules, @Nullable OutboxAdmin outbox) {
		this.admin = admin;
		this.schedules = schedules;
		this.outbox = outbox;
	}

	View overview() {
		JobCounts counts = this.admin.counts();
		Set<String> paused = this.admin.pausedTypes();
		List<QueueTotals> queues = QueueTotals.of(this.admin.nodes(), this.admin.pausedQueues());
		Set<String> handled = queues.stream().flatMap((queue) -> queue.types().stream()).collect(Collectors.toSet());
		Map<String, TypeRow> types = new TreeMap<>();
		Stream.concat(handled.stream(), paused.stream())
			.forEach((type) -> types.put(type,
					new TypeRow(type, paused.contains(type), !handled.contains(type), tallies((state) -> 0), null)));
		counts.types()
			.forEach((type) -> types.put(type.type(),
					new TypeRow(type.type(), paused.contains(type.type()), !handled.contains(type.type()),
							tallies(type::jobs), (type.jobs(JobState.READY) > 0) ? type.oldestReady() : null)));
		return View.of("Overview", "overview", "Overview")
			.with("totals", tallies(counts::total))
			.with("uncounted", counts.age() == null)
			.with("age", (counts.age() != null && counts.age().toSeconds() > 0) ? counts.age() : null)
			.with("activity",
					JsonMapper.shared()
						.writeValueAsString(this.admin.activity()
							.stream()
							.map((sample) -> new long[] { sample.at().getEpochSecond(), sample.succeeded(),
									sample.failed(), sample.ready() })
							.toList()))
			.with("failures", counts.failures())
			.with("queues", queues)
			.with("pausedTenants", List.copyOf(new TreeSet<>(this.admin.pausedTenants())))
			.with("jobTypes", List.copyOf(types.values()));
	}

	private static List<Tally> tallies(ToLongFunction<JobState> jobs) {
		return LIVE.stream().map((state) -> new Tally(state, jobs.applyAsLong(state))).toList();
	}

	View jobs(Parameters parameters) {
		JobQuery query = parameters.query();
		JobAdmin.Page found = this.admin.search(query, PAGE_SIZE);
		String filter = parameters.values()
			.entrySet()
			.stream()
			.filter((entry) -> Parameters.JOB_FILTERS.contains(entry.getKey()) && !entry.getKey().equals("before"))
			.map((entry) -> entry.getKey() + "=" + URLEncoder.encode(entry.getValue(), StandardCharsets.UTF_8))
			.collect(Collectors.joining("&"));
		return View.of("Jobs", "jobs", "Jobs")
			.with("form", parameters.values())
			.with("states",
					Arrays.stream(JobState.values())
						.map((state) -> Map.of("state", StringUtils.capitalize(state.name().toLowerCase(Locale.ROOT)),
								"selected", state == query.state()))
						.toList())
			.with("filter", filter)
			.with("canRetry", query.state() == null || query.state() == JobState.FAILED)
			.with("canCancel", query.state() == null || LIVE.contains(query.state()))
			.with("rows", found.jobs())
			.with("anyRow", !found.jobs().isEmpty())
			.with("anyTenant", found.jobs().stream().anyMatch((job) -> job.tenant() != null))
			.with("next", (found.next() != null) ? found.next().before() : null);
	}

	View job(long id) {
		JobDetails details = this.admin.inspect(id).orElse(null);
		if (details == null) {
			return View.problem(HttpStatus.NOT_FOUND,
					"There is no job " + id + ". It may have been deleted, or its retention has passed.");
		}
		Job job = details.job();
		List<JobError> errors = new ArrayList<>(job.errors());
		Collections.reverse(errors);
		return View.of("Jobs", "job", "Job " + id)
			.with("job", job)
			.with("details", details)
			.with("isLive", LIVE.contains(job.state()))
			.with("isFailed", job.state() == JobState.FAILED)
			.with("payloadText", shown(job.payload()))
			.with("resultText", (details.result() != null) ? shown(details.result()) : null)
			.with("headerRows",
					job.headers()
						.entrySet()
						.stream()
						.map((header) -> Map.of("name", header.getKey(), "value", header.getValue()))
						.toList())
			.with("attempts", errors)
			.with("graph", details.dependencies().isEmpty() ? null : Graph.of(id, details.dependencies()));
	}

	private static String shown(JobPayload payload) {
		String text = payload.text();
		return (text.length() > MAX_SHOWN_CHARACTERS)
				? text.substring(0, MAX_SHOWN_CHARACTERS) + "… (" + payload + " in all)" : text;
	}

	View groups(Parameters parameters) {
		List<JobGroup> groups = this.admin.groups(parameters.number("before").orElse(Long.MAX_VALUE));
		return View.of("Groups", "groups", "Groups")
			.with("rows",
					groups.stream()
						.map((group) -> Map.of("group", group, "ended", group.succeeded() + group.cancelled(), "size",
								group.unfinished() + group.succeeded() + group.failed() + group.cancelled(),
								"hasLiveMembers", group.unfinished() + group.failed() > 0))
						.toList())
			.with("next", (groups.size() >= 25) ? groups.get(groups.size() - 1).id() : null);
	}

	View schedules(Parameters parameters) {
		List<JobSchedule> found = this.schedules.list(parameters.text("after").orElse(""), PAGE_SIZE);
		return View.of("Schedules", "schedules", "Schedules")
			.with("form", parameters.values())
			.with("rows", found.stream().map(this::row).toList())
			.with("next", (found.size() == PAGE_SIZE) ? found.get(PAGE_SIZE - 1).name() : null);
	}

	private Map<String, Object> row(JobSchedule schedule) {
		DateTimeFormatter format = FIRING.withZone(zone(schedule));
		Function<@Nullable Instant, String> text = (time) -> (time != null) ? format.format(time) : "";
		return Map.of("schedule", schedule, "firings", firings(schedule).map(format::format).toList(), "rate",
				exactly(schedule.fixedRate()), "delay", exactly(schedule.fixedDelay()), "from",
				text.apply(schedule.startAt()), "until", text.apply(schedule.endAt()), "isPaused",
				schedule.state() == JobSchedule.State.PAUSED, "awaitsJob",
				schedule.state() == JobSchedule.State.ACTIVE && schedule.nextFiring() == null);
	}

	private Stream<Instant> firings(JobSchedule schedule) {
		Instant next = schedule.nextFiring();
		if (next == null) {
			return Stream.empty();
		}
		Duration rate = schedule.fixedRate();
		List<Instant> later = (schedule.cron() != null)
				? this.schedules.preview(schedule.cron(), zone(schedule), next, 2)
				: (rate != null) ? List.of(next.plus(rate), next.plus(rate).plus(rate)) : List.of();
		Instant end = Objects.requireNonNullElse(schedule.endAt(), Instant.MAX);
		return Stream.concat(Stream.of(next), later.stream()).filter((firing) -> !firing.isAfter(end));
	}

	private static ZoneId zone(JobSchedule schedule) {
		// The zone of an invalid schedule may be what is wrong with it.
		boolean hasZone = schedule.zone() != null && schedule.state() != JobSchedule.State.INVALID;
		return ZoneId.of(hasZone ? Objects.requireNonNull(schedule.zone()) : "UTC");
	}

	/**
	 * Other durations are rounded, which would turn a rate of 60 hours into two days.
	 */
	private static String exactly(@Nullable Duration duration) {
		return (duration != null) ? DurationFormatterUtils.print(duration, DurationFormat.Style.COMPOSITE)
			.replaceAll("(?<=[a-z])(?=\\d)", " ") : "";
	}

	View nodes() {
		return View.of("Nodes", "nodes", "Nodes").with("rows", this.admin.nodes());
	}

	View outbox() {
		View page = View.of("Outbox", "outbox", "Outbox");
		return (this.outbox == null) ? page
				: page.with("status", this.outbox.status())
					.with("messages", this.outbox.parked())
					.with("batches", this.outbox.batches().stream().limit(20).toList());
	}

	record Tally(JobState state, long jobs) {
	}

	record TypeRow(String type, boolean paused, boolean unhandled, List<Tally> tallies, @Nullable Duration oldest) {
	}

}
