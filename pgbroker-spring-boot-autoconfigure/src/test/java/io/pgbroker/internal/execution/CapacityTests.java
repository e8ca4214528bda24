package io.pgbroker.internal.execution;

import java.time.Duration;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class CapacityTests {

	private static final int WORKERS = 4;

	private static final String TYPE = "mail";

	private static final Duration FAST = Duration.ofNanos(1_000);

	private static final Duration SLOW = Duration.ofSeconds(1);

	private final TestWorkers workers = new TestWorkers(WORKERS);

	@Test
	void fastJobsAreClaimedOnlyAsFarAheadAsTheirPayloadsFit() {
		Capacity capacity = new Capacity(10, 8_000_000);
		for (int i = 0; i < 3_000; i++) {
			capacity.claimed("large", 10_000);
			capacity.finished("large", 1_000);
		}
		assertThat(capacity.room().calls("large")).isBetween(500, 800);
		for (int i = 0; i < 3_000; i++) {
			capacity.claimed("small", 150);
			capacity.finished("small", 1_000);
		}
		assertThat(capacity.room().calls("small")).isEqualTo(2_010);
		assertThat(capacity.room().calls("large")).isBetween(500, 800);
	}

	@Test
	void atFirstThereIsRoomForOneJobPerFreeWorker() {
		assertThat(room()).isEqualTo(WORKERS);
		claim(WORKERS - 1);
		assertThat(room()).isOne();
		claim(1);
		assertThat(room()).isZero();
	}

	@Test
	void slowJobsAreNeverClaimedAheadOfAFreeWorker() {
		run(100, SLOW);
		claim(WORKERS);
		assertThat(room()).isZero();
		this.workers.finish(TYPE, 1, SLOW);
		assertThat(room()).isOne();
	}

	@Test
	void eachFastJobEarnsOneJobOfPrefetchUpToTwoThousand() {
		run(1, FAST);
		assertThat(prefetch()).isOne();
		run(99, FAST);
		assertThat(prefetch()).isEqualTo(100);
		run(5_000, FAST);
		assertThat(prefetch()).isEqualTo(2_000);
	}

	@Test
	void prefetchIsWhatTheWorkersGetThroughInThirtyMilliseconds() {
		run(1_000, Duration.ofMillis(7));
		assertThat(prefetch()).isEqualTo(WORKERS * 30 / 7);
	}

	@Test
	void thereIsNoRoomUntilHalfOfThePrefetchIsUsedUp() {
		run(100, FAST);
		claim(WORKERS + 49);
		assertThat(room()).isEqualTo(51);
		claim(1);
		assertThat(room()).isZero();
	}

	@Test
	void oneFastJobAmongSlowOnesEarnsNothing() {
		run(100, SLOW);
		run(1, FAST);
		assertThat(prefetch()).isZero();
	}

	@Test
	void oneSlowJobTakesNearlyAllPrefetchAndFastOnesBringItBack() {
		run(2_000, FAST);
		run(1, SLOW);
		assertThat(prefetch()).isOne();
		run(200, FAST);
		assertThat(prefetch()).isEqualTo(2_000);
	}

	@Test
	void roomIsNeverNegativeWhenPrefetchShrinksBelowWhatIsHeld() {
		run(2_000, FAST);
		claim(1_000);
		this.workers.finish(TYPE, 1, SLOW);
		assertThat(room()).isZero();
	}

	@Test
	void jobThatIsHandedBackFreesItsRoomAndLosesAllPrefetch() {
		run(2_000, FAST);
		claim(1);
		this.workers.handBack(TYPE);
		assertThat(room()).isEqualTo(WORKERS);
		run(3, FAST);
		assertThat(prefetch()).isEqualTo(3);
	}

	@Test
	void handingBackForgetsHowLongEarlierJobsTook() {
		run(100, SLOW);
		claim(1);
		this.workers.handBack(TYPE);
		run(10, FAST);
		assertThat(prefetch()).isEqualTo(10);
	}

	@Test
	void jobsTooFastForTheClockEarnPrefetchToo() {
		run(10, Duration.ZERO);
		assertThat(prefetch()).isEqualTo(10);
	}

	@Test
	void typeThatIsSlowOrUnmeasuredGetsOnlyFreeWorkersHoweverFastTheOthersAre() {
		this.workers.run("slow", 5, SLOW);
		run(3_000, FAST);
		claim(1);
		Room room = this.workers.room();
		assertThat(room.calls(TYPE)).isEqualTo(WORKERS + 2_000 - 1);
		assertThat(room.calls("slow")).isEqualTo(WORKERS - 1);
		assertThat(room.calls("new")).isEqualTo(WORKERS - 1);
		room.take("slow", WORKERS - 1);
		assertThat(room.calls("new")).isZero();
	}

	@Test
	void eachTypeEarnsItsOwnPrefetch() {
		run(2_000, FAST);
		this.workers.run("new", 3, FAST);
		assertThat(this.workers.room().calls("new")).isEqualTo(WORKERS + 3);
	}

	@Test
	void typesShareTheThirtyMilliseconds() {
		this.workers.run("one", 100, Duration.ofMillis(7));
		this.workers.run("two", 100, Duration.ofMillis(7));
		run(2_000, FAST);
		this.workers.claim("one", 10);
		Room room = this.workers.room();
		room.take("one", 5);
		assertThat(room.calls("two")).isEqualTo(WORKERS + WORKERS * 30 / 7 - 15);
	}

	@Test
	void fastJobsAreClaimedAheadOnlyForTheWorkersThatSlowOnesLeave() {
		run(2_000, FAST);
		this.workers.claim("slow", WORKERS / 2);
		assertThat(room()).isEqualTo((WORKERS + 2_000) / 2);
		this.workers.claim("slow", WORKERS / 2);
		assertThat(room()).isZero();
	}

	private void claim(int jobs) {
		this.workers.claim(TYPE, jobs);
	}

	private void run(int jobs, Duration each) {
		this.workers.run(TYPE, jobs, each);
	}

	private int room() {
		return this.workers.room().calls(TYPE);
	}

	/**
	 * Only while no job is held.
	 */
	private int prefetch() {
		return room() - WORKERS;
	}

}
