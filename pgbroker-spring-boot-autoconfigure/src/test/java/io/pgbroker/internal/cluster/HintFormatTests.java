package io.pgbroker.internal.cluster;

import java.nio.charset.StandardCharsets;
import java.time.Instant;

import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.job.Lane;
import io.pgbroker.internal.job.Position;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class HintFormatTests {

	@Test
	void hintsWithTheLongestTypeNamesFitIntoNotifications() {
		Hints sent = new Hints();
		for (int i = 0; i < 50; i++) {
			sent.addReady(Lane.of(Character.toString(0x1F600 + i).repeat(128)),
					new Position(Integer.MIN_VALUE, Instant.parse("2030-01-01T00:00:00.123456Z"), Long.MAX_VALUE));
		}
		Hints received = new Hints();
		for (String message : new HintFormat().print(sent)) {
			assertThat(message.getBytes(StandardCharsets.UTF_8).length).isLessThan(8_000);
			received.addAll(new HintFormat().parse(message));
		}
		assertThat(received.ready()).isEqualTo(sent.ready());
	}

}
