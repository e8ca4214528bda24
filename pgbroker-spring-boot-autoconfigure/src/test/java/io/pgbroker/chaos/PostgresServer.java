package io.pgbroker.chaos;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.util.FileSystemUtils;

/**
 * One PostgreSQL server with durable commits: a data directory, a port and a log.
 */
final class PostgresServer implements AutoCloseable {

	private static final String SETTINGS = """
			listen_addresses = '127.0.0.1'
			unix_socket_directories = ''
			fsync = on
			synchronous_commit = on
			max_connections = 300
			max_wal_size = 256MB
			wal_retrieve_retry_interval = 100ms
			dynamic_shared_memory_type = mmap
			""";

	private final int port = Ports.free();

	private final Path data;

	private final Path log;

	private Child process;

	PostgresServer(Path directory, String name) {
		this.data = directory.resolve(name);
		this.log = directory.resolve(name + ".log");
	}

	/**
	 * Return a URL that leads to whichever of these loopback ports takes writes.
	 */
	static String primaryUrl(int first, int second) {
		return "jdbc:postgresql://127.0.0.1:" + first + ",127.0.0.1:" + second
				+ "/postgres?user=postgres&sslmode=disable&targetServerType=primary&hostRecheckSeconds=1";
	}

	int port() {
		return this.port;
	}

	Path log() {
		return this.log;
	}

	String url() {
		return "jdbc:postgresql://127.0.0.1:" + this.port + "/postgres?user=postgres&sslmode=disable";
	}

	/**
	 * Opens a new connection for each statement, so it outlives every fault.
	 */
	JdbcTemplate jdbc() {
		return new JdbcTemplate(new DriverManagerDataSource(url()));
	}

	void initialize() throws IOException {
		Child initdb = new Child(PostgresBinaries.command("initdb", "-D", this.data.toString(), "-U", "postgres", "-A",
				"trust", "-E", "UTF8", "--locale=C", "--no-sync"), this.log);
		if (initdb.awaitExit() != 0) {
			throw new IllegalStateException("initdb failed. See " + this.log);
		}
		Files.writeString(this.data.resolve("postgresql.conf"), SETTINGS, StandardOpenOption.APPEND);
	}

	/**
	 * Take a copy of a stopped server's data, to start as its standby.
	 */
	void copyAsStandbyOf(PostgresServer primary) throws IOException {
		FileSystemUtils.copyRecursively(primary.data, this.data);
		Files.setPosixFilePermissions(this.data, PosixFilePermissions.fromString("rwx------"));
		Files.createFile(this.data.resolve("standby.signal"));
	}

	/**
	 * Start, with settings of the form {@code name=value}, and wait for connections.
	 */
	void start(String... settings) throws IOException {
		List<String> command = PostgresBinaries.command("postgres", "-D", this.data.toString(), "-p", "" + this.port);
		for (String setting : settings) {
			command.add("--" + setting);
		}
		// It refuses to start until the last backend of a killed server is gone.
		for (int tries = 0; tries < 20; tries++) {
			this.process = new Child(command, this.log);
			Waits.until(this.process + " is ready", () -> !this.process.isAlive() || answers());
			if (this.process.isAlive()) {
				return;
			}
			Waits.sleep(250);
		}
		throw new IllegalStateException("PostgreSQL does not start. See " + this.log);
	}

	private boolean answers() {
		try {
			jdbc().execute("SELECT");
			return true;
		}
		catch (DataAccessException ex) {
			return false;
		}
	}

	void kill() {
		this.process.kill();
	}

	/**
	 * Shut down with a checkpoint.
	 */
	void stop() {
		this.process.signal("INT");
		this.process.awaitExit();
	}

	/**
	 * Quit with no checkpoint, and delete the data. To clients that is a crash, but
	 * unlike {@link #kill} it frees the server's shared memory.
	 */
	@Override
	public void close() throws IOException {
		if (this.process != null) {
			this.process.signal("QUIT");
			this.process.awaitExit();
		}
		FileSystemUtils.deleteRecursively(this.data);
	}

}
