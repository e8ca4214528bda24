package io.pgbroker.chaos;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;

import org.postgresql.Driver;

/**
 * An instance of the installed PgBouncer, in transaction mode on a loopback port.
 */
final class PgBouncer implements AutoCloseable {

	private static final String CONFIGURATION = """
			[databases]
			pooled = host=%s port=%s dbname=%s user=%s %s
			[pgbouncer]
			listen_addr = 127.0.0.1
			listen_port = %d
			unix_socket_dir =
			auth_type = any
			pool_mode = transaction
			default_pool_size = %d
			server_round_robin = 1
			server_login_retry = 1
			ignore_startup_parameters = extra_float_digits
			log_connections = 0
			log_disconnections = 0
			""";

	private final Path program = program();

	private final int port = Ports.free();

	private final Path directory;

	private final int serverConnections;

	private Child process;

	PgBouncer(Path directory, int serverConnections) {
		this.directory = directory;
		this.serverConnections = serverConnections;
	}

	private static Path program() {
		// Debian's place for it is not on a normal user's PATH.
		return Arrays.stream((System.getenv("PATH") + ":/usr/sbin").split(":", -1))
			.map((directory) -> Path.of(directory, "pgbouncer"))
			.filter(Files::isExecutable)
			.findFirst()
			.orElseThrow(() -> new IllegalStateException("PgBouncer is needed, and is neither on the PATH nor in "
					+ "/usr/sbin. Install it: 'apt-get install pgbouncer' or 'brew install pgbouncer'."));
	}

	/**
	 * Named prepared statements are session state, so the driver is told to use none.
	 */
	String url() {
		return "jdbc:postgresql://127.0.0.1:" + this.port + "/pooled?user=postgres&sslmode=disable&prepareThreshold=0";
	}

	/**
	 * Start in front of this database, after a {@code kill -9} if it is running.
	 */
	void start(String databaseUrl) throws IOException {
		close();
		Properties target = Driver.parseURL(databaseUrl, null);
		String password = target.containsKey("password") ? "password=" + target.get("password") : "";
		Path file = Files.writeString(this.directory.resolve("pgbouncer.ini"),
				CONFIGURATION.formatted(target.get("PGHOST"), target.get("PGPORT"), target.get("PGDBNAME"),
						target.get("user"), password, this.port, this.serverConnections));
		List<String> command = new ArrayList<>(List.of(this.program.toString()));
		if (System.getProperty("user.name").equals("root")) {
			// It does not run as root, and has this option to drop the privileges.
			command.addAll(List.of("-u", "nobody"));
		}
		command.add(file.toString());
		this.process = new Child(command, this.directory.resolve("pgbouncer.log"));
		this.process.awaitReady(this::answers);
	}

	private boolean answers() {
		try {
			DriverManager.getConnection(url()).close();
			return true;
		}
		catch (SQLException ex) {
			return false;
		}
	}

	@Override
	public void close() {
		if (this.process != null) {
			this.process.kill();
		}
	}

}
