package io.pgbroker.internal.cron;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.InvalidScheduleException;
import io.pgbroker.Job;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobSchedule;
import io.pgbroker.JobSchedule.State;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobTemplate;
import io.pgbroker.MisfirePolicy;
import io.pgbroker.OverlapPolicy;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.ScheduledJob;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.maintenance.HealthStore;
import io.pgbroker.test.AutoConfigureTestJobs;
import io.pgbroker.test.TestJobs;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.within;

/**
 * Fixed delays, starts, ends and pauses, on the test kit's clock.
 */
@SpringBootTest(classes = { TestCluster.Application.class, TimingOverDaysTests.Handlers.class },
		webEnvironment = SpringBootTest.WebEnvironment.NONE, properties = "pgbroker.schedules.season.end-at=2100-03-31")
@AutoConfigureTestJobs
@DirtiesContext
class TimingOverDaysTests {

	private static TestDatabase database;

	@Autowired
	private TestJobs queue;

	@Autowired
	private JobSchedules schedules;

	@Autowired
	private JobTemplate jobs;

	@Autowired
	private Handlers handlers;

	private Instant zero;

	@DynamicPropertySource
	static void useADatabaseOfItsOwn(DynamicPropertyRegistry properties) {
		database = TestDatabase.installed();
		properties.add("spring.datasource.url", database::url);
	}

	@AfterAll
	static void dropTheDatabase() {
		database.close();
	}

	@BeforeEach
	void startOnTheHour() {
		this.handlers.runs.clear();
		this.zero = this.queue.now().truncatedTo(ChronoUnit.HOURS).plus(hours(1));
		this.queue.skip(Duration.between(this.queue.now(), this.zero).plusMillis(1));
	}

	@Test
	void fixedDelayCountsFromEachSuccess() {
		this.schedules.create(delay(5, "works"));
		this.queue.advance(hours(11));
		assertThat(hoursOfRuns()).containsExactly(0L, 5L, 10L);
		assertNextFiringAt(15);
	}

	@Test
	void fixedDelayWaitsOutTheRetryTimetableAndCountsFromTheFinalFailure() {
		this.schedules.create(delay(2, "fails"));
		this.queue.advance(hours(10));
		assertThat(schedule().state()).isEqualTo(State.ACTIVE);
		assertThat(schedule().nextFiring()).isNull();
		this.queue.advance(hours(7).plusMinutes(30));
		assertThat(hoursOfRuns()).containsExactly(0L, 1L, 8L, 15L, 17L);
	}

	@Test
	void fixedDelayGoesOnAfterItsJobIsCancelledOrDeleted(@Autowired Database pgbroker) {
		this.schedules.create(delay(5, "unhandled"));
		this.queue.advance(hours(7));
		this.jobs.cancel(lastJob().id());
		assertNextFiringAt(12);
		this.queue.advance(hours(6));
		assertThat(this.queue.all()).hasSize(2);
		pgbroker.execute("SELECT pgbroker.erase(?)", lastJob().id());
		this.queue.advance(hours(4));
		assertThat(this.queue.all()).hasSize(1);
		this.queue.advance(hours(3));
		assertThat(this.queue.all()).hasSize(2);
	}

	@Test
	void triggerNeverGivesAFixedDelayASecondJobAndMovesItsNextFiring() {
		this.schedules.create(delay(5, "works"));
		this.queue.advance(hours(3));
		EnqueuedJob first = this.schedules.trigger("s").orElseThrow();
		assertThat(first.created()).isTrue();
		assertThat(this.schedules.trigger("s")).contains(new EnqueuedJob(first.id(), false));
		this.queue.advance(hours(6));
		assertThat(hoursOfRuns()).containsExactly(0L, 3L, 8L);
	}

	@Test
	void fixedDelayKeepsItsDelayThroughAPauseAndAChange() {
		this.schedules.create(delay(5, "works"));
		this.queue.advance(hours(2));
		pauseFor(hours(1));
		assertNextFiringAt(5);
		this.schedules.replace(delay(4, "works"));
		assertNextFiringAt(4);
		pauseFor(hours(20));
		this.queue.drain();
		assertThat(hoursOfRuns()).containsExactly(0L, 23L);
	}

	@Test
	void resumedFixedRateStaysInStep() {
		this.schedules.create(rate(60));
		this.queue.drain();
		pauseFor(Duration.ofSeconds(1));
		assertThat(this.queue.drain()).isZero();
		assertNextFiringAt(60);
		this.schedules.pause("s");
		pauseFor(hours(130));
		assertThat(this.queue.drain()).isZero();
		assertNextFiringAt(180);
		assertThat(schedule().missed()).isZero();
	}

	@Test
	void everyKindFiresOnlyFromItsStartToItsEnd(@Autowired Database pgbroker) {
		for (ScheduleRequest request : List.of(ScheduleRequest.cron("s", "@hourly", request("works")).zone("UTC"),
				rate(1), delay(1, "works"))) {
			startOnTheHour();
			this.schedules.create(request.startAt(at(2)).endAt(at(4).plusSeconds(600)));
			assertNextFiringAt(2);
			this.queue.advance(hours(8));
			assertThat(hoursOfRuns()).as("%s", request).containsExactly(2L, 3L, 4L);
			assertThat(schedule().state()).isEqualTo(State.ENDED);
			assertThat(schedule().nextFiring()).isNull();
			assertThat(new HealthStore(pgbroker).cronLag()).isLessThan(Duration.ofMinutes(1));
			this.schedules.delete("s");
		}
	}

	@Test
	void fixedRateCountsFromAStartThatHasPassed() {
		this.schedules.create(rate(10).startAt(at(-27)));
		assertThat(this.queue.drain()).isZero();
		assertNextFiringAt(3);
		this.schedules.replace(rate(10).startAt(this.queue.now()));
		assertThat(this.queue.drain()).as("a start of now").isOne();
	}

	@Test
	void movingTheEndGoesOnInStepAndMakesUpForNothing() {
		this.schedules.create(rate(10).endAt(at(5)));
		this.queue.advance(hours(25));
		this.schedules.replace(rate(10).endAt(at(100)));
		this.queue.advance(hours(6));
		assertThat(hoursOfRuns()).containsExactly(0L, 30L);
	}

	@Test
	void catchingUpStopsAtTheEndAndIncludesIt() {
		this.schedules.create(rate(1).startAt(at(1)).endAt(at(3)).misfire(MisfirePolicy.CATCH_UP));
		this.queue.skip(hours(10));
		assertThat(this.queue.drain()).isEqualTo(3);
	}

	@Test
	void declaredStartAndEndAreReadInTheSchedulesZone() {
		JobSchedule season = this.schedules.find("season").orElseThrow();
		assertThat(season.fixedDelay()).isEqualTo(Duration.ofMinutes(90));
		assertThat(season.nextFiring()).isEqualTo("2099-12-31T23:00:00Z");
		assertThat(season.endAt()).isEqualTo("2100-03-31T14:59:59.999999Z");
	}

	@Test
	void contradictionsAreRefused() {
		assertThatExceptionOfType(InvalidScheduleException.class)
			.isThrownBy(() -> this.schedules.create(rate(1).startAt(at(2)).endAt(at(1))))
			.withMessageContaining("before its startAt");
		assertThatExceptionOfType(InvalidScheduleException.class)
			.isThrownBy(() -> this.schedules.create(rate(1).endAt(Instant.MAX)))
			.withMessageContaining("endAt");
		assertThatExceptionOfType(InvalidScheduleException.class)
			.isThrownBy(() -> this.schedules.create(delay(1, "works").overlap(OverlapPolicy.ALLOW)))
			.withMessageContaining("never overlaps");
	}

	private static ScheduleRequest delay(int hours, String type) {
		return ScheduleRequest.fixedDelay("s", hours(hours), request(type));
	}

	private static ScheduleRequest rate(int hours) {
		return ScheduleRequest.fixedRate("s", hours(hours), request("works"));
	}

	private static Duration hours(int hours) {
		return Duration.ofHours(hours);
	}

	private Instant at(int hour) {
		return this.zero.plus(hours(hour));
	}

	private void pauseFor(Duration time) {
		this.schedules.pause("s");
		this.queue.skip(time);
		this.schedules.resume("s");
	}

	private JobSchedule schedule() {
		return this.schedules.find("s").orElseThrow();
	}

	private Job lastJob() {
		List<Job> all = this.queue.all();
		return all.get(all.size() - 1);
	}

	private void assertNextFiringAt(int hour) {
		assertThat(schedule().nextFiring()).isCloseTo(at(hour), within(5, ChronoUnit.MINUTES));
	}

	private List<Long> hoursOfRuns() {
		return this.handlers.runs.stream().map((run) -> Duration.between(this.zero, run).toHours()).toList();
	}

	static class Handlers {

		private final List<Instant> runs = new ArrayList<>();

		@Autowired
		private ObjectProvider<TestJobs> queue;

		@JobHandler("works")
		public void works(JobContext context) {
			this.runs.add(this.queue.getObject().now());
		}

		@JobHandler(value = "fails", backoff = "1h, 7 hours", maxAttempts = 4)
		public void fails(JobContext context) {
			works(context);
			throw new IllegalStateException();
		}

		@ScheduledJob(name = "season", fixedDelay = "1h 30m", startAt = "2100-01-01 08:00", zone = "Asia/Tokyo")
		public void season() {
		}

	}

}
