package io.pgbroker.internal.support;

import java.time.Duration;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

class DurationsTests {

	@ParameterizedTest
	@CsvSource({ "30s, PT30S", "' 30 S ', PT30S", "30 Seconds, PT30S", "pt30s, PT30S", "500ms, PT0.5S", "1.5h, PT1H30M",
			"1h 30m, PT1H30M", "1h30min, PT1H30M", "2 weeks, P14D", "0, PT0S" })
	void readsWhatPeopleWrite(String text, Duration expected) {
		assertThat(Durations.parse(text)).isEqualTo(expected);
	}

	@ParameterizedTest
	@CsvSource({ "30, has no unit", "-5s, is negative", "PT-5S, is negative", "1 month, is not a duration",
			"1h 30, is not a duration", "'', is not a duration", "'1,5h', is not a duration",
			"999999999999999999w, is not a duration", "99999d, more than 100 years" })
	void refusesTheRestByName(String text, String reason) {
		assertThatIllegalArgumentException().isThrownBy(() -> Durations.parse(text))
			.withMessageContainingAll(text, reason);
	}

	@ParameterizedTest
	@CsvSource({ "PT25H30M, 1 d 1 h 30 min, 1 d 1 h", "PT24H30M, 1 d 30 min, 1 d", "PT1H1M1S, 1 h 1 min 1 s, 1 h 1 min",
			"PT60.25S, 1 min 0.25 s, 1 min", "PT10S, 10 s, 10 s", "PT1.59S, 1.59 s, 1.5 s", "PT0.025S, 25 ms, 25 ms",
			"PT0S, 0 s, 0 s", "PT-0.5S, 0 s, 0 s" })
	void printsForAReader(Duration duration, String exactly, String roughly) {
		assertThat(Durations.exactly(duration)).isEqualTo(exactly);
		assertThat(Durations.roughly(duration)).isEqualTo(roughly);
	}

}
