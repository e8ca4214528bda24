package io.pgbroker.internal.execution;

import java.time.Duration;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class CapacityTests {

	private static final int WORKERS = 4;

	private static final Duration FAST = Duration.ofNanos(1_000);

	private static final Duration SLOW = Duration.ofSeconds(1);

	private final Capacity capacity = new Capacity(WORKERS);

	@Test
	void atFirstThereIsRoomForOneJobPerFreeWorker() {
		assertThat(this.capacity.room()).isEqualTo(WORKERS);
		claim(WORKERS - 1);
		assertThat(this.capacity.room()).isOne();
		claim(1);
		assertThat(this.capacity.room()).isZero();
	}

	@Test
	void slowJobsAreNeverClaimedAheadOfAFreeWorker() {
		run(100, SLOW);
		claim(WORKERS);
		assertThat(this.capacity.room()).isZero();
		this.capacity.finished(SLOW.toNanos());
		assertThat(this.capacity.room()).isOne();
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
		assertThat(this.capacity.room()).isEqualTo(51);
		claim(1);
		assertThat(this.capacity.room()).isZero();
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
		this.capacity.finished(SLOW.toNanos());
		assertThat(this.capacity.room()).isZero();
	}

	@Test
	void jobThatIsHandedBackFreesItsRoomAndLosesAllPrefetch() {
		run(2_000, FAST);
		claim(1);
		this.capacity.handedBack();
		assertThat(this.capacity.room()).isEqualTo(WORKERS);
		run(3, FAST);
		assertThat(prefetch()).isEqualTo(3);
	}

	@Test
	void handingBackForgetsHowLongEarlierJobsTook() {
		run(100, SLOW);
		claim(1);
		this.capacity.handedBack();
		run(10, FAST);
		assertThat(prefetch()).isEqualTo(10);
	}

	@Test
	void jobsTooFastForTheClockEarnPrefetchToo() {
		run(10, Duration.ZERO);
		assertThat(prefetch()).isEqualTo(10);
	}

	private void claim(int jobs) {
		for (int i = 0; i < jobs; i++) {
			this.capacity.claimed();
		}
	}

	private void run(int jobs, Duration each) {
		for (int i = 0; i < jobs; i++) {
			this.capacity.claimed();
			this.capacity.finished(each.toNanos());
		}
	}

	/**
	 * Only while no job is held.
	 */
	private int prefetch() {
		return this.capacity.room() - WORKERS;
	}

}
