package io.pgbroker.internal.cluster;

import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Map;

import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.job.Lane;
import io.pgbroker.internal.job.Position;
import io.pgbroker.internal.job.Span;
import io.pgbroker.internal.job.Spans;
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

	@Test
	void eachSpanArrivesAsItWasSent() {
		Hints sent = new Hints();
		for (int rank = -6; rank < 6; rank++) {
			sent.addReady(Lane.of("many ranks"), new Position(rank, Instant.EPOCH, 1));
		}
		sent.addReady(Lane.of("everything"), Position.HEAD);
		Hints received = new Hints();
		new HintFormat().print(sent).forEach((message) -> received.addAll(new HintFormat().parse(message)));
		assertThat(received.ready()).isEqualTo(sent.ready());
	}

	@Test
	void hintWithoutALastRankReachesToTheEndOfTheLaneAndOneThatEndsBeforeItStartsIsSkipped() {
		Hints hints = new HintFormat()
			.parse("sender\nready -1 1970-01-01T00:00:00Z 7 mail\nready 2:1 1970-01-01T00:00:00Z 7 report");
		assertThat(hints.ready())
			.isEqualTo(Map.of(Lane.of("mail"), Spans.of(Span.onward(new Position(-1, Instant.EPOCH, 7)))));
	}

}
