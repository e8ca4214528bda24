package io.pgbroker.chaos;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import io.zonky.test.db.postgres.util.LinuxUtils;

import org.springframework.jdbc.core.JdbcTemplate;

/**
 * The programs of the embedded PostgreSQL, in the version that the build chose.
 */
final class PostgresBinaries {

	private static Path directory;

	private PostgresBinaries() {
	}

	static List<String> command(String program, String... arguments) throws IOException {
		// PostgreSQL does not run as root. Zonky gives it a user namespace, and so do we.
		List<String> command = new ArrayList<>(LinuxUtils.isUnshareAvailable() ? List.of("unshare", "-U") : List.of());
		command.add(directory().resolve(program).toString());
		command.addAll(List.of(arguments));
		return command;
	}

	/**
	 * Zonky does not say where it unpacks them, but a server that it started does.
	 */
	private static synchronized Path directory() throws IOException {
		if (directory == null) {
			try (EmbeddedPostgres postgres = EmbeddedPostgres.builder()
				.setServerConfig("listen_addresses", "127.0.0.1")
				.setPGStartupWait(Waits.LIMIT)
				.start()) {
				directory = Path.of(new JdbcTemplate(postgres.getPostgresDatabase())
					.queryForObject("SELECT setting FROM pg_config WHERE name = 'BINDIR'", String.class));
			}
		}
		return directory;
	}

}
