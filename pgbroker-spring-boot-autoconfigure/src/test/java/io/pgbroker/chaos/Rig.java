package io.pgbroker.chaos;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

import io.pgbroker.chaos.Invariant.Violation;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.FileSystemUtils;

/**
 * A durable PostgreSQL with the schema and the ledger, a producer, and whatever else a
 * test adds. Closing it ends every process, and leaves the logs in its directory.
 */
final class Rig implements AutoCloseable {

	static final Path HOME = Path.of("target", "chaos").toAbsolutePath();

	private final Deque<AutoCloseable> resources = new ArrayDeque<>();

	private final Ledger ledger = new Ledger();

	private final Path directory;

	private final Servers servers;

	private final RunLog runs;

	private final Producer producer;

	Rig(String name) throws IOException {
		this.directory = emptyDirectory(name);
		this.runs = new RunLog(this.directory);
		this.servers = closeLater(new Servers(this.directory));
		try {
			this.servers.primary().initialize();
			this.servers.primary().start();
			Ledger.install(jdbc());
			this.producer = closeLater(new Producer(this.servers.url(), this.ledger));
			WorkerJvm.prepare(worker("trainee", this.servers.url()));
		}
		catch (IOException | RuntimeException | Error ex) {
			close();
			throw ex;
		}
	}

	static Path emptyDirectory(String name) throws IOException {
		Path directory = HOME.resolve(name);
		FileSystemUtils.deleteRecursively(directory);
		return Files.createDirectories(directory);
	}

	<T extends AutoCloseable> T closeLater(T resource) {
		this.resources.push(resource);
		return resource;
	}

	Path directory() {
		return this.directory;
	}

	Servers servers() {
		return this.servers;
	}

	RunLog runs() {
		return this.runs;
	}

	Producer producer() {
		return this.producer;
	}

	JdbcTemplate jdbc() {
		return this.servers.primary().jdbc();
	}

	long count(String from) {
		return jdbc().queryForObject("SELECT count(*) FROM " + from, Long.class);
	}

	/**
	 * Describe a worker, with properties of the form {@code name=value}.
	 */
	Worker worker(String name, String url, String... properties) {
		List<String> all = new ArrayList<>(List.of(properties));
		all.add("spring.datasource.url=" + url);
		return closeLater(new Worker(this.directory, name, all));
	}

	/**
	 * Wait until no job waits or runs, or until that stops coming nearer. What is left
	 * then is for the invariants to report.
	 */
	void drain() {
		long left = unfinished();
		while (left > 0) {
			long before = left;
			if (!Waits.within(Waits.LIMIT, () -> unfinished() < before)) {
				return;
			}
			Waits.sleep(250);
			left = unfinished();
		}
	}

	private long unfinished() {
		return jdbc().queryForObject("""
				SELECT (SELECT count(*) FROM pgbroker.job) - (SELECT count(*) FROM pgbroker.failed)
				    + (SELECT count(*) FROM pgbroker.lease)
				    + (SELECT count(*) FROM pgbroker.job_group WHERE completed_at IS NULL)""", Long.class);
	}

	List<Violation> check() throws IOException, SQLException {
		this.ledger.collect(this.servers, this.runs);
		return Invariant.check(jdbc());
	}

	@Override
	public void close() {
		IllegalStateException failure = new IllegalStateException("Could not clean up " + this.directory);
		while (!this.resources.isEmpty()) {
			try {
				this.resources.pop().close();
			}
			catch (Exception | AssertionError ex) {
				failure.addSuppressed(ex);
			}
		}
		if (failure.getSuppressed().length > 0) {
			throw failure;
		}
	}

}
