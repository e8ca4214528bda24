package io.pgbroker.autoconfigure;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.callback.Callback;
import org.flywaydb.core.api.callback.Context;
import org.flywaydb.core.api.callback.Event;
import org.flywaydb.core.api.configuration.Configuration;

import org.springframework.beans.factory.config.BeanPostProcessor;

/**
 * Installs the schema before Flyway migrates. Flyway refuses a schema of its own that has
 * tables but no history table, so where the two share one, this waits for the callback
 * that follows the creation of that table.
 */
final class InstallBeforeFlyway implements BeanPostProcessor, Callback {

	/**
	 * Flyway holds three connections during a callback, and installing takes a fourth.
	 */
	private static final int CONNECTIONS_FOR_CALLBACK = 4;

	private final Supplier<SchemaSetup> setup;

	private volatile boolean waitsForCallback;

	InstallBeforeFlyway(Supplier<SchemaSetup> setup) {
		this.setup = setup;
	}

	@Override
	public Object postProcessBeforeInitialization(Object bean, String name) {
		if (bean instanceof Flyway flyway && this.setup.get().installsFirst()) {
			if (!manages(flyway.getConfiguration(), this.setup.get().schema())) {
				this.setup.get().beforeMigrations();
			}
			else if (this.setup.get().canLend(CONNECTIONS_FOR_CALLBACK)) {
				this.waitsForCallback = true;
			}
		}
		return bean;
	}

	private static boolean manages(Configuration flyway, String schema) {
		List<String> named = Stream.concat(Stream.ofNullable(flyway.getDefaultSchema()), Stream.of(flyway.getSchemas()))
			.toList();
		if (!named.isEmpty() || flyway.getDataSource() == null) {
			return named.contains(schema);
		}
		try (Connection connection = flyway.getDataSource().getConnection()) {
			return schema.equals(connection.getSchema());
		}
		catch (SQLException ex) {
			// Waiting is the safe choice. Flyway retries the connection, or reports it.
			return true;
		}
	}

	@Override
	public boolean supports(Event event, Context context) {
		return event == Event.BEFORE_MIGRATE && this.waitsForCallback;
	}

	@Override
	public boolean canHandleInTransaction(Event event, Context context) {
		return true;
	}

	@Override
	public void handle(Event event, Context context) {
		this.setup.get().beforeMigrations();
	}

	@Override
	public String getCallbackName() {
		return "pgbroker";
	}

}
