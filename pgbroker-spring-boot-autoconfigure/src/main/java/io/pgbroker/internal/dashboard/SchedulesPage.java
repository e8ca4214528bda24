package io.pgbroker.internal.dashboard;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

import io.pgbroker.JobSchedule;
import io.pgbroker.JobSchedule.Firing;
import io.pgbroker.JobSchedule.State;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.internal.admin.Parameters;
import io.pgbroker.internal.maintenance.HealthStore;
import io.pgbroker.internal.support.Durations;
import io.pgbroker.internal.tenancy.Tenants;
import org.jspecify.annotations.Nullable;

/**
 * The schedules, with their next firings and latest jobs.
 */
final class SchedulesPage implements Page {

	private static final int PAGE_SIZE = 50;

	private static final DateTimeFormatter FIRING = DateTimeFormatter.ofPattern("EEE uuuu-MM-dd HH:mm:ss",
			Locale.ENGLISH);

	private final JobSchedules schedules;

	private final Tenants tenants;

	SchedulesPage(JobSchedules schedules, Tenants tenants) {
		this.schedules = schedules;
		this.tenants = tenants;
	}

	@Override
	public Map<String, Function<Parameters, View>> routes() {
		return Map.of("/schedules", (parameters) -> this.tenants.callAsChosen(parameters.text("tenant").orElse(null),
				() -> schedules(parameters)));
	}

	private View schedules(Parameters parameters) {
		String name = parameters.text("name").orElse(null);
		List<JobSchedule> found = (name != null) ? this.schedules.find(name).stream().toList()
				: this.schedules.search(parameters.text("q").orElse(""), parameters.text("afterTenant").orElse(null),
						parameters.text("after").orElse(""), PAGE_SIZE + 1);
		return View.of("Schedules", "schedules", "Schedules")
			.with("form", parameters.values())
			.with("filtered", !parameters.values().isEmpty())
			.with("rows", found.stream().limit(PAGE_SIZE).map(this::row).toList())
			.with("next", (found.size() > PAGE_SIZE) ? found.get(PAGE_SIZE - 1) : null);
	}

	private Map<String, Object> row(JobSchedule schedule) {
		Instant next = schedule.nextFiring();
		Map<String, Object> row = new HashMap<>();
		row.put("schedule", schedule);
		row.put("firings", firings(schedule).map((firing) -> firing(firing, zone(schedule))).toList());
		row.put("rate", exactly(schedule.fixedRate()));
		row.put("delay", exactly(schedule.fixedDelay()));
		row.put("isPaused", schedule.state() == State.PAUSED);
		if (next != null) {
			row.put("overdueAt", next.plus(HealthStore.NOTEWORTHY_LAG));
		}
		row.put("awaitsJob", schedule.state() == State.ACTIVE && next == null);
		row.put("hasLeftOut", schedule.missed() + schedule.overlapped() > 0);
		// A job that has yet to be tried says nothing about how the schedule is doing.
		schedule.latestFirings()
			.stream()
			.filter((firing) -> isInTrouble(firing) || firing.state() == JobState.SUCCEEDED)
			.findFirst()
			.filter(SchedulesPage::isInTrouble)
			.ifPresent((firing) -> row.put("trouble", firing));
		return row;
	}

	private static boolean isInTrouble(Firing firing) {
		return firing.retrying() || firing.state() == JobState.FAILED;
	}

	private static Map<String, Object> firing(Instant firing, ZoneId zone) {
		boolean isUtc = zone.normalized().equals(ZoneOffset.UTC);
		return Map.of("at", firing, "local", isUtc ? "" : FIRING.format(firing.atZone(zone)) + " " + zone);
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
		boolean hasZone = schedule.zone() != null && schedule.state() != State.INVALID;
		return ZoneId.of(hasZone ? Objects.requireNonNull(schedule.zone()) : "UTC");
	}

	/**
	 * Other durations have two units at most, which would cut a rate of 25 hours and a
	 * half.
	 */
	private static String exactly(@Nullable Duration duration) {
		return (duration != null) ? Durations.exactly(duration) : "";
	}

}
