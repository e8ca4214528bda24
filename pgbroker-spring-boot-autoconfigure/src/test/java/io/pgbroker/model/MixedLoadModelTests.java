package io.pgbroker.model;

import java.util.stream.LongStream;

import io.pgbroker.fixture.TestCluster;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Mixes every feature that decides when a job runs, on two nodes. Run more histories with
 * {@code -Dmodel.seeds=50}, from {@code -Dmodel.seed=1} on. Even seeds have tenants. A
 * seed fixes the dice, but not which of several allowed jobs the nodes start, so a
 * history may take another turn when it is repeated.
 */
class MixedLoadModelTests {

	private static final int STEPS = 120;

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	static LongStream seeds() {
		long first = Long.getLong("model.seed", 3);
		return LongStream.range(first, first + Long.getLong("model.seeds", 2));
	}

	@ParameterizedTest(name = "seed {0}")
	@MethodSource("seeds")
	void whateverMayRunDoesAndNothingElse(long seed) {
		Scene scene = new Scene(this.cluster, seed);
		try {
			History history = new History(scene);
			history.play(STEPS);
			history.drain();
		}
		catch (AssertionError | RuntimeException ex) {
			String report = "Seed " + seed + ", with " + scene.workers + " workers: " + ex.getMessage()
					+ "\nThe history:" + scene.history();
			// Beside what the nodes have logged.
			System.out.println(report);
			throw new AssertionError(report, ex);
		}
	}

}
