package io.pgbroker;

import java.time.Duration;
import java.time.Instant;

import org.jspecify.annotations.Nullable;

/**
 * A schedule as it was when it was looked up.
 *
 * @param name its name
 * @param state whether it fires
 * @param problem what is wrong with it, if it is {@link State#INVALID}
 * @param declared whether it comes from an annotation or from configuration
 * @param type the type of its jobs
 * @param payload the payload of its jobs
 * @param cron its expression, unless it has a fixed rate
 * @param zone the zone of its expression
 * @param fixedRate its rate, unless it has an expression
 * @param misfire what it does about missed firings
 * @param overlap what it does while its last firing is unfinished
 * @param nextFiring when it fires next, if it is {@link State#ACTIVE}
 * @param lastFiring its latest firing, other than one that caught up
 * @param missed how many firings its misfire policy has left out
 * @param overlapped how many firings its overlap policy has left out
 * @param tenant whose schedule it is, if anyone's
 */
public record JobSchedule(String name, State state, @Nullable String problem, boolean declared, String type,
		JobPayload payload, @Nullable String cron, @Nullable String zone, @Nullable Duration fixedRate,
		MisfirePolicy misfire, OverlapPolicy overlap, @Nullable Instant nextFiring, @Nullable Instant lastFiring,
		long missed, long overlapped, @Nullable String tenant) {

	/**
	 * Whether a schedule fires.
	 */
	public enum State {

		/**
		 * It fires.
		 */
		ACTIVE,

		/**
		 * Someone paused it.
		 */
		PAUSED,

		/**
		 * No live node declares it: it was removed from the code, or its application is
		 * down.
		 */
		UNDECLARED,

		/**
		 * Its row has an expression or a zone that cannot be read.
		 */
		INVALID

	}

}
