package io.pgbroker.sample.database;

import java.io.IOException;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;

/**
 * A real PostgreSQL server in a temporary folder. Spring Boot builds its usual pool from
 * these details, and so closes the pool before the server.
 */
public final class EmbeddedDatabase implements JdbcConnectionDetails, AutoCloseable {

	private static final Logger logger = LoggerFactory.getLogger(EmbeddedDatabase.class);

	private final EmbeddedPostgres server;

	EmbeddedDatabase() throws IOException {
		// Zonky's own hook would stop the server while the workers still drain.
		this.server = durableServer().setRegisterShutdownHook(false).start();
		logger.info("Started PostgreSQL at {}", getJdbcUrl());
	}

	/**
	 * Describe a server that listens on loopback only and, unlike Zonky's default, makes
	 * its commits durable.
	 * @return a builder for the server
	 */
	public static EmbeddedPostgres.Builder durableServer() {
		return EmbeddedPostgres.builder()
			.setServerConfig("listen_addresses", "127.0.0.1")
			.setServerConfig("unix_socket_directories", "")
			.setServerConfig("fsync", "on")
			.setServerConfig("synchronous_commit", "on");
	}

	@Override
	public String getJdbcUrl() {
		return "jdbc:postgresql://127.0.0.1:" + this.server.getPort() + "/postgres";
	}

	@Override
	public String getUsername() {
		return "postgres";
	}

	@Override
	public String getPassword() {
		return "";
	}

	@Override
	public void close() throws IOException {
		this.server.close();
		logger.info("Stopped PostgreSQL");
	}

}
