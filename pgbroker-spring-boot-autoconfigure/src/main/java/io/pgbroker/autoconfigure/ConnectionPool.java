package io.pgbroker.autoconfigure;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import io.pgbroker.InvalidSetupException;
import io.pgbroker.internal.jdbc.DedicatedConnections;
import io.pgbroker.internal.jdbc.PgDriver;
import io.pgbroker.internal.schema.SchemaInstaller.Owner;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.datasource.AbstractDriverBasedDataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ClassUtils;

/**
 * What can be learnt from the application's pool, without changing it, and how to connect
 * past it.
 */
final class ConnectionPool {

	private static final int UNLIMITED = 100_000;

	/**
	 * Pools and drivers whose connections all lead to one database.
	 */
	private static final List<String> PLAIN_PACKAGES = List.of("com.zaxxer.hikari.", "org.apache.tomcat.",
			"org.apache.commons.dbcp2.", "oracle.ucp.", "com.mchange.", "org.vibur.", "io.agroal.", "org.postgresql.");

	private final DataSource dataSource;

	private final PgBrokerProperties properties;

	private final @Nullable Hikari hikari;

	ConnectionPool(DataSource dataSource, PgBrokerProperties properties) {
		this.dataSource = dataSource;
		this.properties = properties;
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
	 * Whether it may have this many connections. A pool whose size was not set can report
	 * none until it has started.
	 */
	boolean canLend(int connections) {
		int size = (this.hikari != null) ? this.hikari.pool().getMaximumPoolSize() : UNLIMITED;
		return size <= 0 || size >= connections;
	}

	/**
	 * Whether its connections can lead to more than one database. A data source that does
	 * not tell what it wraps may hide one that routes.
	 */
	boolean mayRoute() {
		if (DataSourceUnwrapper.unwrap(this.dataSource, AbstractRoutingDataSource.class) != null) {
			return true;
		}
		DataSource target = this.dataSource;
		while (target instanceof DelegatingDataSource wrapper) {
			target = wrapper.getTargetDataSource();
		}
		return this.hikari == null && !(target instanceof AbstractDriverBasedDataSource)
				&& (target == null || PLAIN_PACKAGES.stream().noneMatch(target.getClass().getName()::startsWith));
	}

	/**
	 * Check the URL of the pool and those that pgbroker is given, before any is used if
	 * possible.
	 */
	void checkTls() {
		RequireTls rule = this.properties.requireTls();
		if (this.properties.directUrl() != null) {
			rule.check("pgbroker.direct-url", asPool(this.properties.directUrl()));
		}
		if (this.properties.migration().url() != null) {
			rule.check("pgbroker.migration.url", asPool(this.properties.migration().url()));
		}
		if (rule != RequireTls.NEVER) {
			poolUrl().ifPresent((url) -> rule.check("The DataSource", url));
		}
	}

	/**
	 * Only a connection can tell the URL behind another kind of pool, or a driver that
	 * wraps PostgreSQL's. It is empty if that is not PostgreSQL, which installing then
	 * reports.
	 */
	private Optional<JdbcUrl> poolUrl() {
		if (this.hikari != null && this.hikari.hasUrl()
				&& this.hikari.pool().getJdbcUrl().startsWith("jdbc:postgresql:")) {
			return Optional.of(asPool(this.hikari.pool().getJdbcUrl()));
		}
		try (Connection connection = this.dataSource.getConnection()) {
			return connection.isWrapperFor(PGConnection.class)
					? Optional.of(asPool(PgDriver.physical(connection).getMetaData().getURL())) : Optional.empty();
		}
		catch (SQLException ex) {
			throw new InvalidSetupException("pgbroker could not connect: " + ex.getMessage(),
					"Check that the database is reachable.", ex);
		}
	}

	/**
	 * With the pool's properties and credentials. They are read each time, since they may
	 * rotate.
	 */
	private JdbcUrl asPool(String url) {
		return JdbcUrl.of(url, (this.hikari != null) ? this.hikari.driverProperties() : Map.of());
	}

	/**
	 * Connect as the pool does, but past it. Any other kind of pool has to lend a
	 * connection.
	 */
	DedicatedConnections dedicated() {
		Hikari hikari = this.hikari;
		String directUrl = this.properties.directUrl();
		if (directUrl != null) {
			return new DedicatedConnections(() -> initialized(asPool(directUrl).connect()), true);
		}
		if (hikari != null && hikari.hasUrl()) {
			return new DedicatedConnections(() -> initialized(asPool(hikari.pool().getJdbcUrl()).connect()), false);
		}
		DataSource unpooled = (hikari != null) ? hikari.pool().getDataSource() : null;
		return new DedicatedConnections(((unpooled != null) ? unpooled : this.dataSource)::getConnection, false);
	}

	/**
	 * The pool's own first statement may be what grants its privileges, as SET ROLE does.
	 */
	private Connection initialized(Connection connection) throws SQLException {
		if (this.hikari != null && this.hikari.pool().getConnectionInitSql() != null) {
			try (Statement statement = connection.createStatement()) {
				statement.execute(this.hikari.pool().getConnectionInitSql());
			}
			catch (SQLException ex) {
				DedicatedConnections.discard(connection);
				throw ex;
			}
		}
		return connection;
	}

	/**
	 * Return who migrates, if that is not the pool. Nothing connects until there is
	 * something to migrate.
	 */
	@Nullable Owner owner() {
		PgBrokerProperties.Migration migration = this.properties.migration();
		if (migration.url() == null && migration.username() == null) {
			return null;
		}
		return new Owner(new AbstractDataSource() {

			@Override
			public Connection getConnection() throws SQLException {
				JdbcUrl url = (migration.url() != null) ? asPool(migration.url()) : poolUrl().orElseThrow();
				return ((migration.username() != null) ? url.as(migration.username(), migration.password()) : url)
					.connect();
			}

			@Override
			public Connection getConnection(String username, String password) throws SQLException {
				throw new SQLFeatureNotSupportedException();
			}

		}, this.properties.worker().enabled() ? "worker" : "producer");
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

		Map<Object, Object> driverProperties() {
			Credentials credentials = (this.pool.getCredentialsProvider() != null)
					? this.pool.getCredentialsProvider().getCredentials()
					: Credentials.of(this.pool.getUsername(), this.pool.getPassword());
			Map<Object, Object> properties = new HashMap<>(this.pool.getDataSourceProperties());
			Optional.ofNullable(credentials.getUsername()).ifPresent((user) -> properties.put("user", user));
			Optional.ofNullable(credentials.getPassword())
				.ifPresent((password) -> properties.put("password", password));
			return properties;
		}

	}

}
