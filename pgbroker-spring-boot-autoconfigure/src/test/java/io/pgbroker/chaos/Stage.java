package io.pgbroker.chaos;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

import io.pgbroker.fixture.FaultyProxy;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.StringUtils;

/**
 * What faults act on: workers under load, one of them behind a faulty proxy and one
 * behind PgBouncer.
 */
final class Stage {

	static final Duration LEASE = Duration.ofSeconds(3);

	/**
	 * The handlers' time-out is what frees one whose connection has gone silent.
	 */
	private static final String[] WORKER_PROPERTIES = { "pgbroker.worker.lease=" + LEASE,
			"pgbroker.handlers.plain.timeout=6s", "pgbroker.handlers.atomic.timeout=6s",
			"spring.datasource.hikari.connection-timeout=2000", "spring.datasource.hikari.validation-timeout=500" };

	private final Rig rig;

	private final Random random;

	private final List<FaultyProxy> proxies = new ArrayList<>();

	private final List<Worker> workers = new ArrayList<>();

	private final PgBouncer pooler;

	private final Load load;

	Stage(Rig rig, Options options) throws IOException {
		this.rig = rig;
		this.random = new Random(options.seed());
		this.pooler = options.pgbouncer() ? rig.closeLater(new PgBouncer(rig.directory(), 8)) : null;
		restartPooler();
		servers().both().forEach((server) -> this.proxies.add(rig.closeLater(new FaultyProxy(server.url()))));
		// The proxy recognises a statement by its text, so that must always be sent.
		launch("proxied", PostgresServer.primaryUrl(this.proxies.get(0).port(), this.proxies.get(1).port())
				+ "&prepareThreshold=0");
		if (this.pooler != null) {
			launch("pooled", this.pooler.url());
		}
		while (this.workers.size() < options.workers()) {
			launch("direct-" + this.workers.size(), servers().url());
		}
		this.workers.forEach(Worker::awaitReady);
		this.load = rig.closeLater(new Load(rig.producer(), options.seed(), options.jobsPerSecond()));
	}

	private void launch(String name, String url) throws IOException {
		String[] properties = StringUtils.concatenateStringArrays(WORKER_PROPERTIES, Ticks.DECLARATION);
		this.workers.add(this.rig.worker(name, url, properties).launch());
	}

	Servers servers() {
		return this.rig.servers();
	}

	JdbcTemplate jdbc() {
		return this.rig.jdbc();
	}

	Load load() {
		return this.load;
	}

	List<Worker> workers() {
		return this.workers;
	}

	/**
	 * Return the proxy in front of the present primary.
	 */
	FaultyProxy proxy() {
		return this.proxies.get(servers().both().indexOf(servers().primary()));
	}

	/**
	 * Kill PgBouncer, if the run has one, and start it in front of the present primary.
	 */
	void restartPooler() throws IOException {
		if (this.pooler != null) {
			this.pooler.start(servers().primary().url());
		}
	}

	<T> T any(List<T> choices) {
		return choices.get(this.random.nextInt(choices.size()));
	}

	/**
	 * Let a time pass that lies between these multiples of the lease.
	 */
	void pause(double fromLeases, double toLeases) {
		Waits.sleep((long) (LEASE.toMillis() * this.random.nextDouble(fromLeases, toLeases)));
	}

	/**
	 * Wait until jobs are being enqueued and run, and a little longer.
	 */
	void awaitFlow() {
		this.load.awaitCommit();
		long before = this.rig.runs().bytes();
		Waits.until("a worker runs a job", () -> this.rig.runs().bytes() > before);
		pause(0.1, 0.3);
	}

	/**
	 * Have each worker run a job while the others are frozen. One that a fault left stuck
	 * would otherwise hide behind them.
	 */
	void awaitEachWorker() {
		for (Worker worker : this.workers) {
			List<Worker> others = this.workers.stream().filter((other) -> !other.equals(worker)).toList();
			others.forEach(Worker::freeze);
			long before = this.rig.runs().bytes();
			Waits.until(worker.process() + " runs a job", () -> this.rig.runs().bytes() > before);
			others.forEach(Worker::thaw);
		}
	}

}
