package io.pgbroker.chaos;

import java.util.List;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class ShortChaosTests {

	@Test
	void shortSeededRunHasNoViolation() throws Exception {
		List<Fault> kinds = List.of(Fault.KILL_WORKER, Fault.KILL_AFTER_COMMIT, Fault.LONG_FREEZE,
				Fault.KILL_POSTGRES_TWICE, Fault.READ_ONLY_SPELL, Fault.TERMINATE_BACKENDS, Fault.LOST_REPLIES,
				Fault.FAILOVER);
		try (Rig rig = new Rig("short")) {
			Report report = Chaos.run(rig, new Options(1, 5_000, kinds.size(), 2, false, kinds));
			assertThat(report.violations()).isEmpty();
			// Whether a fault outlasts a second is up to the machine.
			report.figures().remove("  left out, and counted");
			assertThat(report.figures()).as("a run that tried everything")
				.allSatisfy((name, count) -> assertThat(count).as(name).isPositive());
		}
	}

}
