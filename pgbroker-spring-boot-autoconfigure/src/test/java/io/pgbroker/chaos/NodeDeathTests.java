package io.pgbroker.chaos;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;

import io.pgbroker.Job;
import io.pgbroker.JobError;
import io.pgbroker.JobState;
import io.pgbroker.chaos.RunLog.Event;
import io.pgbroker.chaos.Task.Trait;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class NodeDeathTests {

	private static final List<Task> HELD = List.of(Task.of(1, Task.PLAIN, Trait.HELD),
			Task.of(2, Task.ATOMIC, Trait.HELD));

	private static final String TWO_WORKERS = "pgbroker.queues.default.concurrency=2";

	@Test
	void jobsOfAKilledNodeStartElsewhereWellBeforeTheDefaultLease() throws Exception {
		try (Rig rig = new Rig("killed")) {
			Worker victim = holderBesideAnIdleNode(rig);
			long killedAt = System.nanoTime();
			victim.kill();
			rig.runs().await(2 * HELD.size(), Event.STARTED);
			Duration took = Waits.since(killedAt);
			Console.print("After kill -9, jobs started on another node in " + took.toMillis() + " ms");
			assertThat(took).isLessThan(Duration.ofSeconds(20));
			assertHeldJobsFinish(rig);
		}
	}

	@Test
	void slowNodeKeepsItsJobsJustAfterPostgresCrashed() throws Exception {
		try (Rig rig = new Rig("slow")) {
			Worker slow = holderBesideAnIdleNode(rig);
			slow.freeze();
			rig.servers().primary().kill();
			rig.servers().primary().start();
			// Its session is gone, as a killed node's is, and this is longer than it
			// takes to rescue those jobs.
			Waits.until("the other node has outlived the slow one's last heartbeat by 10 s", () -> rig.count("""
					pgbroker.node
					WHERE renewed_at > pg_postmaster_start_time() + interval '4s'
					  AND renewed_at > (SELECT min(renewed_at) FROM pgbroker.node) + interval '10s'
					   OR (SELECT count(*) FROM pgbroker.node) = 1""") > 0);
			assertThat(rig.count("pgbroker.node")).isEqualTo(2);
			assertThat(rig.count("pgbroker.job WHERE token = 0")).isEqualTo(HELD.size());
			assertThat(rig.runs().count(Event.STARTED)).isEqualTo(HELD.size());
			slow.thaw();
			assertHeldJobsFinish(rig);
		}
	}

	@Test
	void handlerThatHaltsTheJvmFailsAndTakesNoOtherJobWithIt() throws Exception {
		try (Rig rig = new Rig("fatal")) {
			// Quick jobs make the node prefetch. Then one of its two workers is held, the
			// other halts the JVM once later jobs wait behind them.
			rig.producer().commit(quickTasks(1, 300));
			List<Task> pair = List.of(new Task(301, Task.PLAIN, 300, Set.of(Trait.HELD)), Task.of(302, Task.FATAL));
			long fatal = rig.producer().commit(pair).get(1).id();
			rig.producer().commit(quickTasks(303, 600));
			Worker first = rig.worker("first", rig.servers().url(), TWO_WORKERS, "pgbroker.worker.lease=3s").launch();
			assertThat(first.process().awaitExit()).isEqualTo(Handlers.HALT_STATUS);
			rig.runs().release();
			Worker next = rig.worker("next", rig.servers().url(), TWO_WORKERS, "pgbroker.worker.lease=1s");
			for (int crashes = 1; crashesBeforeAJobFails(rig, next.launch()); crashes++) {
				assertThat(next.process().awaitExit()).isEqualTo(Handlers.HALT_STATUS);
				assertThat(crashes).as("crashes").isLessThan(10);
			}
			rig.drain();
			Job failed = rig.producer().job(fatal);
			assertThat(failed.state()).isEqualTo(JobState.FAILED);
			assertThat(failed.errors()).extracting(JobError::type)
				.hasSize(Handlers.FATAL_ATTEMPTS)
				.containsOnly("NodeLost");
			assertThat(rig.count("pgbroker.history WHERE NOT cancelled")).isEqualTo(599);
		}
	}

	private static List<Task> quickTasks(long first, long last) {
		return LongStream.rangeClosed(first, last).mapToObj((serial) -> Task.of(serial, Task.PLAIN)).toList();
	}

	private static boolean crashesBeforeAJobFails(Rig rig, Worker worker) {
		Waits.until("the worker halts or a job fails",
				() -> !worker.process().isAlive() || rig.count("pgbroker.failed") > 0);
		return !worker.process().isAlive();
	}

	/**
	 * Start two nodes on default settings, and return the one that runs the held jobs.
	 */
	private static Worker holderBesideAnIdleNode(Rig rig) throws IOException {
		rig.producer().commit(HELD);
		Worker holder = rig.worker("holder", rig.servers().url()).start();
		rig.runs().await(HELD.size(), Event.STARTED);
		rig.worker("idle", rig.servers().url()).start();
		return holder;
	}

	private static void assertHeldJobsFinish(Rig rig) throws Exception {
		rig.runs().release();
		rig.drain();
		assertThat(rig.check()).isEmpty();
	}

}
