package io.pgbroker.chaos;

import java.util.Arrays;
import java.util.List;
import java.util.Random;

import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.util.Assert;

/**
 * The size and shape of a run.
 *
 * @param jobs the least number of jobs that producers commit
 */
record Options(long seed, long jobs, int faults, int workers, boolean pgbouncer, List<Fault> kinds) {

	/**
	 * About what a fault takes on average, with the wait for jobs to flow again.
	 */
	private static final double SECONDS_PER_FAULT = 6;

	Options {
		Assert.isTrue(jobs >= 1 && faults >= 1, "chaos.jobs and chaos.faults must be at least 1");
		Assert.isTrue(workers >= 2, "chaos.workers must be at least 2");
		Assert.isTrue(pgbouncer || !kinds.contains(Fault.KILL_PGBOUNCER), "KILL_PGBOUNCER needs chaos.pgbouncer=true");
	}

	static Options fromSystemProperties() {
		boolean pgbouncer = DefaultConversionService.getSharedInstance()
			.convert(property("pgbouncer", true), Boolean.class);
		List<Fault> kinds = Arrays.stream(Fault.values())
			.filter((kind) -> pgbouncer || kind != Fault.KILL_PGBOUNCER)
			.toList();
		String chosen = property("kinds", "");
		return new Options(Long.parseLong(property("seed", new Random().nextInt(1_000_000))),
				Long.parseLong(property("jobs", 100_000)), Integer.parseInt(property("faults", kinds.size())),
				Integer.parseInt(property("workers", 3)), pgbouncer,
				chosen.isEmpty() ? kinds : Arrays.stream(chosen.split(",", -1)).map(Options::kind).toList());
	}

	private static String property(String name, Object fallback) {
		return System.getProperty("chaos." + name, fallback.toString()).strip();
	}

	private static Fault kind(String name) {
		return Arrays.stream(Fault.values())
			.filter((kind) -> kind.name().equalsIgnoreCase(name.strip()))
			.findFirst()
			.orElseThrow(() -> new IllegalArgumentException(
					"chaos.kinds names '" + name + "', which is none of " + List.of(Fault.values())));
	}

	/**
	 * Return the rate that spreads the jobs over the faults.
	 */
	double jobsPerSecond() {
		return this.jobs / (this.faults * SECONDS_PER_FAULT);
	}

}
