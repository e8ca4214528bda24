package io.pgbroker.autoconfigure;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import com.zaxxer.hikari.util.DriverDataSource;
import org.jspecify.annotations.Nullable;

import io.pgbroker.store.DedicatedConnections;

import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.util.ClassUtils;

/**
 * What can be learnt from the application's pool, without changing it.
 */
final class ConnectionPool {

	private static final int UNLIMITED = 100_000;

	/**
	 * Without one, connecting to a server that has gone silent would never return.
	 */
	private static final String LOGIN_TIMEOUT_SECONDS = "10";

	private final DataSource dataSource;

	private final @Nullable Hikari hikari;

	ConnectionPool(DataSource dataSource) {
		this.dataSource = dataSource;
		this.hikari = ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", getClass().getClassLoader())
				? Hikari.behind(dataSource) : null;
	}

	/**
	 * Return how many transactional handlers may run at once without starving the
	 * application.
	 */
	int transactionalWorkers() {
		return (this.hikari != null) ? Math.max(1, this.hikari.pool().getMaximumPoolSize() / 2) : UNLIMITED;
	}

	/**
	 * Connect as the pool does, but past it. Any other kind of pool has to lend a
	 * connection.
	 */
	DedicatedConnections dedicated(@Nullable String directUrl) {
		Hikari hikari = this.hikari;
		if (hikari != null && (directUrl != null || hikari.hasUrl())) {
			return new DedicatedConnections(() -> hikari.connect(directUrl), directUrl != null);
		}
		if (directUrl != null) {
			return new DedicatedConnections(() -> DriverManager.getConnection(directUrl, withLoginTimeout()), true);
		}
		DataSource unpooled = (hikari != null) ? hikari.pool().getDataSource() : null;
		return new DedicatedConnections(((unpooled != null) ? unpooled : this.dataSource)::getConnection, false);
	}

	private static Properties withLoginTimeout() {
		Properties properties = new Properties();
		properties.setProperty("loginTimeout", LOGIN_TIMEOUT_SECONDS);
		return properties;
	}

	/**
	 * Keeps Hikari's classes from loading where they are absent.
	 */
	private record Hikari(HikariDataSource pool) {

		static @Nullable Hikari behind(DataSource dataSource) {
			HikariDataSource pool = DataSourceUnwrapper.unwrap(dataSource, HikariConfigMXBean.class,
					HikariDataSource.class);
			return (pool != null) ? new Hikari(pool) : null;
		}

		boolean hasUrl() {
			return this.pool.getJdbcUrl() != null && this.pool.getDataSource() == null;
		}

		/**
		 * The credentials are read each time, since they may rotate.
		 */
		Connection connect(@Nullable String directUrl) throws SQLException {
			Credentials credentials = (this.pool.getCredentialsProvider() != null)
					? this.pool.getCredentialsProvider().getCredentials()
					: Credentials.of(this.pool.getUsername(), this.pool.getPassword());
			Properties properties = withLoginTimeout();
			properties.putAll(this.pool.getDataSourceProperties());
			Connection connection = new DriverDataSource((directUrl != null) ? directUrl : this.pool.getJdbcUrl(),
					(directUrl != null) ? null : this.pool.getDriverClassName(), properties, credentials.getUsername(),
					credentials.getPassword())
				.getConnection();
			return initialized(connection);
		}

		/**
		 * The pool's own first statement may be what grants its privileges, as SET ROLE
		 * does.
		 */
		private Connection initialized(Connection connection) throws SQLException {
			if (this.pool.getConnectionInitSql() != null) {
				try (Statement statement = connection.createStatement()) {
					statement.execute(this.pool.getConnectionInitSql());
				}
				catch (SQLException ex) {
					DedicatedConnections.discard(connection);
					throw ex;
				}
			}
			return connection;
		}

	}

}
