package io.pgbroker.chaos;

import java.time.ZoneOffset;

import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobSchedules;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.fixture.TestNode;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/**
 * Two schedules that fire every second, and their handlers. The workers declare one,
 * which catches up on everything. The producer creates the other, on the default
 * policies.
 */
class Ticks {

	static final String[] DECLARATION = { "pgbroker.schedules.tick-all.type=tick-all",
			"pgbroker.schedules.tick-all.cron=* * * * * *", "pgbroker.schedules.tick-all.zone=Europe/Zurich",
			"pgbroker.schedules.tick-all.misfire=catch-up", "pgbroker.schedules.tick-all.catch-up-limit=1000",
			"pgbroker.schedules.tick-all.overlap=allow" };

	private final JdbcTemplate jdbc;

	Ticks(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
	}

	static void start(TestNode producer) {
		JobSchedules schedules = producer.bean(JobSchedules.class);
		producer.transactions().executeWithoutResult((status) -> {
			schedules
				.create(ScheduleRequest.cron("tick-some", "* * * * * *", TestNode.request("tick-some")).zone("UTC"));
			producer.jdbc()
				.update("INSERT INTO ledger.schedule VALUES ('tick-some', ?)",
						schedules.find("tick-some").orElseThrow().nextFiring().atOffset(ZoneOffset.UTC));
		});
	}

	static void stop(TestNode producer) {
		JobSchedules schedules = producer.bean(JobSchedules.class);
		schedules.list().forEach((schedule) -> schedules.pause(schedule.name()));
	}

	@JobHandler(value = "tick-all", backoff = "100ms", maxBackoff = "1s", timeout = "6s")
	@Transactional
	public void all(JobContext job) {
		enter(job);
	}

	@JobHandler(value = "tick-some", backoff = "100ms", maxBackoff = "1s", timeout = "6s")
	@Transactional
	public void some(JobContext job) {
		enter(job);
	}

	private void enter(JobContext job) {
		this.jdbc.update("INSERT INTO ledger.firing VALUES (?, ?)", job.type(),
				job.scheduledFor().atOffset(ZoneOffset.UTC));
	}

}
