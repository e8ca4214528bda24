package io.pgbroker.benchmark;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

import org.springframework.util.FileSystemUtils;

/**
 * An instance of the installed PgBouncer in front of one database, in transaction mode.
 */
final class PgBouncer implements AutoCloseable {

	private static final String CONFIGURATION = """
			[databases]
			%s = host=127.0.0.1 port=%d user=postgres
			[pgbouncer]
			listen_addr = 127.0.0.1
			listen_port = %d
			unix_socket_dir =
			auth_type = any
			pool_mode = transaction
			default_pool_size = 26
			ignore_startup_parameters = extra_float_digits
			""";

	private final Path directory = Files.createTempDirectory("pgbouncer");

	private final String url;

	private final Process process;

	PgBouncer(Database database) throws IOException, InterruptedException {
		int port = freePort();
		// Named prepared statements are session state, so the driver is told to use none.
		this.url = database.urlThrough(port) + "&prepareThreshold=0";
		List<String> command = new ArrayList<>(List.of(requireInstalled().toString()));
		if (System.getProperty("user.name").equals("root")) {
			// It does not run as root, and has this option to drop the privileges.
			command.addAll(List.of("-u", "nobody"));
		}
		command.add(
				Files
					.writeString(this.directory.resolve("pgbouncer.ini"),
							CONFIGURATION.formatted(database.name(), database.port(), port))
					.toString());
		Path log = this.directory.resolve("pgbouncer.log");
		this.process = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
		for (int waits = 0; !answers(); waits++) {
			if (waits == 200 || !this.process.isAlive()) {
				this.process.destroyForcibly();
				throw new IllegalStateException("PgBouncer did not start:\n" + Files.readString(log));
			}
			Thread.sleep(50);
		}
	}

	/**
	 * Return the program's path, or fail.
	 */
	static Path requireInstalled() {
		// Debian's place for it is not on a normal user's PATH.
		return Arrays.stream((System.getenv("PATH") + ":/usr/sbin").split(":", -1))
			.map((directory) -> Path.of(directory, "pgbouncer"))
			.filter(Files::isExecutable)
			.findFirst()
			.orElseThrow(() -> new IllegalStateException("The rows 'write-pooled' and 'mixes' need PgBouncer "
					+ "on the PATH or in /usr/sbin. Install it, or name the other rows in bench.rows."));
	}

	private static int freePort() throws IOException {
		try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
			return socket.getLocalPort();
		}
	}

	private boolean answers() {
		try {
			DriverManager.getConnection("jdbc:" + this.url).close();
			return true;
		}
		catch (SQLException ex) {
			return false;
		}
	}

	String url() {
		return this.url;
	}

	@Override
	public void close() throws IOException, InterruptedException {
		this.process.destroyForcibly().waitFor();
		FileSystemUtils.deleteRecursively(this.directory);
	}

}
