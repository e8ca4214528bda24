package io.pgbroker.autoconfigure;

import java.util.function.Supplier;

import javax.sql.DataSource;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.maintenance.HealthStore;
import io.pgbroker.internal.schema.MigrationMode;
import io.pgbroker.internal.schema.SchemaInstaller;
import io.pgbroker.internal.schema.Tenancy;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanCurrentlyInCreationException;
import org.springframework.dao.DataAccessException;

/**
 * Installs and checks the schema around the application's migrations: it is installed
 * before them where that is possible, so that they can enqueue, and must be sound after
 * them.
 */
final class SchemaSetup {

	private static final Log logger = LogFactory.getLog(SchemaSetup.class);

	private final Supplier<DataSource> dataSource;

	private final PgBrokerProperties properties;

	private final Runnable applicationMigrations;

	private volatile boolean installed;

	SchemaSetup(Supplier<DataSource> dataSource, PgBrokerProperties properties, Runnable applicationMigrations) {
		this.dataSource = dataSource;
		this.properties = properties;
		this.applicationMigrations = applicationMigrations;
	}

	String schema() {
		return this.properties.schema();
	}

	boolean installsFirst() {
		PgBrokerProperties.Migration migration = this.properties.migration();
		return migration.mode() == MigrationMode.MIGRATE && migration.installFirst();
	}

	boolean canLend(int connections) {
		return new ConnectionPool(this.dataSource.get(), this.properties).canLend(connections);
	}

	/**
	 * Called when one of the application's migration tools is about to run. A failure is
	 * not final, since a migration may create the schema, role or grant that is missing.
	 */
	void beforeMigrations() {
		if (!installsFirst()) {
			return;
		}
		try {
			unlessInCycle(() -> install(database(this.dataSource.get())));
		}
		catch (InvalidSetupException ex) {
			logger.warn("pgbroker could not install its schema before the application's migrations, "
					+ "and tries again after them: " + ex.getMessage());
		}
	}

	/**
	 * Have the application's migrations run, and return the database once it is fit.
	 */
	Database afterMigrations(DataSource dataSource) {
		Database database = database(dataSource);
		unlessInCycle(this.applicationMigrations);
		install(database);
		ConnectionPool pool = new ConnectionPool(database.dataSource(), this.properties);
		return pool.mayRoute() ? database.routed(pool.dedicated()) : database;
	}

	private Database database(DataSource dataSource) {
		return new Database(dataSource, this.properties.schema(), this.properties.tenancy().rls());
	}

	private void install(Database database) {
		if (this.installed && isStillThere(database)) {
			return;
		}
		ConnectionPool pool = new ConnectionPool(database.dataSource(), this.properties);
		pool.checkTls();
		PgBrokerProperties.Tenancy tenancy = this.properties.tenancy();
		new SchemaInstaller(database.dataSource(), this.properties.schema(), pool.owner(),
				new Tenancy(tenancy.setting(), tenancy.rls()))
			.install(this.properties.migration().mode());
		this.installed = true;
	}

	/**
	 * Liquibase's drop-first and Flyway's clean remove a schema that they share with us.
	 */
	private static boolean isStillThere(Database database) {
		try {
			return new HealthStore(database).schemaVersion() > 0;
		}
		catch (DataAccessException ex) {
			return false;
		}
	}

	/**
	 * A migration that injects one of pgbroker's beans cannot also run before that bean
	 * exists. Spring creates it later, in its own turn.
	 */
	private static void unlessInCycle(Runnable work) {
		try {
			work.run();
		}
		catch (BeanCreationException ex) {
			if (!ex.contains(BeanCurrentlyInCreationException.class)) {
				throw ex;
			}
			logger.debug("The application's migrations and pgbroker need each other, so their order is left open", ex);
		}
	}

}
