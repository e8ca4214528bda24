package io.pgbroker.benchmark;

import java.io.IOException;
import java.sql.SQLException;

import io.pgbroker.benchmark.host.Feature;
import io.pgbroker.sample.database.EmbeddedDatabase;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;

import org.springframework.jdbc.core.simple.JdbcClient;

/**
 * The one PostgreSQL server of a run.
 */
final class Server implements AutoCloseable {

	private final EmbeddedPostgres postgres;

	private final JdbcClient jdbc;

	private int databases;

	Server() throws IOException {
		this.postgres = EmbeddedDatabase.durableServer()
			.setServerConfig("shared_buffers", "1GB")
			.setServerConfig("max_wal_size", "8GB")
			.start();
		this.jdbc = JdbcClient.create(this.postgres.getPostgresDatabase());
		this.jdbc.sql("create role " + Feature.BOUND_ROLE).update();
	}

	String version() {
		return this.jdbc.sql("show server_version").query(String.class).single();
	}

	Database createDatabase() throws SQLException {
		this.databases++;
		String name = "trial_" + this.databases;
		this.jdbc.sql("create database " + name + " owner " + Feature.BOUND_ROLE).update();
		// The drop is not forced, so it fails if a system that should be idle is still
		// connected.
		return new Database("postgresql://127.0.0.1:" + this.postgres.getPort() + "/" + name + "?user=postgres",
				() -> this.jdbc.sql("drop database " + name).update());
	}

	@Override
	public void close() throws IOException {
		this.postgres.close();
	}

}
