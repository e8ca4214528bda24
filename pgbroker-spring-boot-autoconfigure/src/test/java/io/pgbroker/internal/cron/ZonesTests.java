package io.pgbroker.internal.cron;

import java.time.ZoneId;
import java.util.Locale;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

class ZonesTests {

	@Test
	void everyZoneIsFoundInAnyLetterCaseAndWithSpaces() {
		for (String id : ZoneId.getAvailableZoneIds()) {
			assertThat(Zones.parse(" " + id.toLowerCase(Locale.ROOT).replace("_", " ").replace("/", " / ")))
				.isEqualTo(ZoneId.of(id));
		}
	}

	@ParameterizedTest
	@CsvSource({ "+02:00, +02:00", "utc + 2, UTC+02:00", "z, Z" })
	void fixedOffsetsWork(String text, String id) {
		assertThat(Zones.parse(text).getId()).isEqualTo(id);
	}

	@ParameterizedTest
	@CsvSource({ "CST, abbreviation", "ist, abbreviation", "CEST, abbreviation",
			"Europe/Zuerich, Did you mean Europe/Zurich?", "Mars/Olympus, is unknown" })
	void othersAreRefusedByName(String text, String reason) {
		assertThatIllegalArgumentException().isThrownBy(() -> Zones.parse(text)).withMessageContainingAll(text, reason);
	}

	@Test
	void missingZoneIsTheConfiguredOneOrUtcButNeverGuessed() {
		ZoneId tokyo = ZoneId.of("Asia/Tokyo");
		assertThat(Zones.fallback(tokyo, ZoneId.of("Europe/Paris"))).isEqualTo(tokyo);
		assertThat(Zones.fallback(null, ZoneId.of("Etc/UTC")).getId()).isEqualTo("UTC");
		assertThatIllegalArgumentException().isThrownBy(() -> Zones.fallback(null, ZoneId.of("Europe/London")))
			.withMessageContainingAll("Europe/London", "Give the schedule a zone", "pgbroker.cron.zone");
	}

}
