package io.pgbroker.internal.cron;

import java.time.Instant;
import java.time.ZoneOffset;
import java.util.stream.Stream;

import io.pgbroker.JobSchedules;
import io.pgbroker.fixture.TestCluster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;

class NearestWeekdayTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void firesInEachMonthThatHasTheDayAndNeverLeavesThatMonth() {
		assertThat(this.cluster.producer()
			.bean(JobSchedules.class)
			.preview("0 0 9 31W * ?", ZoneOffset.UTC, Instant.parse("2027-01-01T00:00:00Z"), 7))
			.containsExactlyElementsOf(Stream.of("01-29", "03-31", "05-31", "07-30", "08-31", "10-29", "12-31")
				.map((day) -> Instant.parse("2027-" + day + "T09:00:00Z"))
				.toList());
	}

}
