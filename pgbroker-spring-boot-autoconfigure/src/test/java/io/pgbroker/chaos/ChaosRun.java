package io.pgbroker.chaos;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The harness's command, {@code -Dtest=ChaosRun}. Its name keeps it out of
 * {@code mvn verify}.
 */
class ChaosRun {

	@Test
	void nothingIsLostRepeatedOrStuck() throws Exception {
		Options options = Options.fromSystemProperties();
		try (Rig rig = new Rig("seed-" + options.seed())) {
			assertThat(Chaos.run(rig, options).violations()).isEmpty();
		}
	}

}
