package io.pgbroker;

import java.lang.reflect.Modifier;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;

import org.junit.jupiter.api.Test;

import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.util.ReflectionUtils;

import static org.assertj.core.api.Assertions.assertThat;

class RequestTests {

	private static final Duration HOUR = Duration.ofHours(1);

	@Test
	void jobRequestsAreEqualOnlyIfEveryPartIs() {
		assertEachEqualsOnlyItsCopy(() -> {
			JobRequest job = JobRequest.of(new Mail("a"));
			return List.of(job, JobRequest.of(new Mail("b")), JobRequest.of("mail", new Mail("a")),
					JobRequest.of("raw", new byte[] { 1 }), JobRequest.of("raw", new byte[] { 2 }), job.delay(HOUR),
					job.runAt(Instant.EPOCH), job.priority(1), job.key("k"), job.header("h", "1"), job.header("h", "2"),
					job.setting("h", "1"), job.uniqueKey("k"), job.idempotencyKey("k", HOUR), job.dependsOn(1),
					job.afterEndOf(1), job.group(1), job.tenant("t"));
		});
	}

	@Test
	void scheduleRequestsAreEqualOnlyIfEveryPartIs() {
		assertEachEqualsOnlyItsCopy(() -> {
			Mail mail = new Mail("a");
			ScheduleRequest daily = ScheduleRequest.cron("a", "@daily", mail);
			return List.of(daily, ScheduleRequest.cron("b", "@daily", mail), ScheduleRequest.cron("a", "@hourly", mail),
					ScheduleRequest.cron("a", "@daily", new Mail("b")), ScheduleRequest.fixedRate("a", HOUR, mail),
					ScheduleRequest.fixedRate("a", HOUR.plus(HOUR), mail), daily.zone("UTC"),
					daily.misfire(MisfirePolicy.CATCH_UP), daily.catchUpLimit(1), daily.overlap(OverlapPolicy.ALLOW),
					daily.jitter(HOUR), ScheduleRequest.fixedDelay("a", HOUR, mail), daily.startAt(Instant.EPOCH),
					daily.endAt(Instant.EPOCH));
		});
	}

	@Test
	void textHasTheGivenOptionsButNoPayloadAndNoValueOfAHeaderOrSetting() {
		JobRequest job = JobRequest.of("mail", new Mail("secret"))
			.priority(5)
			.header("token", "secret")
			.setting("app.user", "secret");
		assertThat(job).hasToString("JobRequest[type=mail, payloadClass=io.pgbroker.RequestTests$Mail, priority=5, "
				+ "headerNames=[token, pgbroker-setting-app.user]]");
		assertThat(ScheduleRequest.cron("digest", "@daily", job).zone("UTC"))
			.hasToString("ScheduleRequest[name=digest, cron=@daily, zone=UTC, job=" + job + "]");
	}

	/**
	 * It also fails for a field that no request varies, so a new option cannot be left
	 * out of {@code equals}.
	 */
	private static void assertEachEqualsOnlyItsCopy(Supplier<List<Object>> requests) {
		List<Object> all = requests.get();
		List<Object> copies = requests.get();
		for (int i = 0; i < all.size(); i++) {
			assertThat(all).filteredOn(copies.get(i)::equals)
				.singleElement()
				.isSameAs(all.get(i))
				.hasSameHashCodeAs(copies.get(i));
		}
		ReflectionUtils.doWithFields(all.get(0).getClass(), (field) -> assertThat(
				all.stream().map((request) -> ReflectionTestUtils.getField(request, field.getName())).distinct())
			.as(field.getName())
			.hasSizeGreaterThan(1), (field) -> !Modifier.isStatic(field.getModifiers()));
	}

	record Mail(String to) {
	}

}
