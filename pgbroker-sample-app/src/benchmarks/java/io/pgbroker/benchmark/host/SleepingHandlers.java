package io.pgbroker.benchmark.host;

import io.pgbroker.JobHandler;

import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * pgbroker's handlers that take time and no processor.
 */
@Configuration(proxyBeanMethods = false)
public class SleepingHandlers {

	public static final int STEADY_MILLIS = 50;

	public static final String SLOW_TYPE = "slow";

	public static final int FIRST_SLOW_JOB = 4_000;

	public static final int SLOW_JOBS = 15;

	static boolean isSlow(Payload payload) {
		return payload.number() >= FIRST_SLOW_JOB && payload.number() < FIRST_SLOW_JOB + SLOW_JOBS;
	}

	@Bean
	@ConditionalOnProperty(name = Setup.HANDLER, havingValue = "SLEEP")
	Steady steadyHandler(Work work) {
		return new Steady(work);
	}

	@Bean
	@ConditionalOnProperty(name = Setup.HANDLER, havingValue = "FAST_AND_SLOW")
	Mixed mixedHandlers(Work work) {
		return new Mixed(work);
	}

	record Steady(Work work) {

		@JobHandler
		public void handle(Payload payload) throws InterruptedException {
			this.work.sleep(payload, STEADY_MILLIS);
		}

	}

	record Mixed(Work work) {

		@JobHandler
		public void fast(Payload payload) throws InterruptedException {
			this.work.sleep(payload, 1);
		}

		@JobHandler(SLOW_TYPE)
		public void slow(Payload payload) throws InterruptedException {
			this.work.sleep(payload, 10_000);
		}

	}

}
