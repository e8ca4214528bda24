package io.pgbroker.autoconfigure;

import java.util.Set;

import javax.sql.DataSource;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.PgBrokerDataSource;
import io.pgbroker.internal.jdbc.Database;
import org.flywaydb.core.api.callback.Callback;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.jdbc.init.DataSourceScriptDatabaseInitializer;
import org.springframework.boot.sql.init.dependency.DatabaseInitializationDependencyConfigurer;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/**
 * The database, and the order of its schema's set-up against the application's
 * migrations. No bean of the application's is made to depend on one of pgbroker's, which
 * could close a cycle.
 */
@Configuration(proxyBeanMethods = false)
@Import(DatabaseInitializationDependencyConfigurer.class)
final class SchemaConfiguration {

	/**
	 * By name, since Liquibase is loaded only when there is something to migrate.
	 */
	private static final Set<String> LIQUIBASE = Set.of("liquibase.integration.spring.SpringLiquibase",
			"liquibase.integration.spring.MultiTenantSpringLiquibase");

	@Bean
	SchemaSetup pgBrokerSchemaSetup(@PgBrokerDataSource ObjectProvider<DataSource> marked,
			ObjectProvider<DataSource> any, PgBrokerProperties properties,
			ObjectProvider<ApplicationMigrations> migrations) {
		return new SchemaSetup(() -> dataSource(marked, any), properties, migrations::getObject);
	}

	private static DataSource dataSource(ObjectProvider<DataSource> marked, ObjectProvider<DataSource> any) {
		DataSource dataSource = marked.getIfUnique(any::getIfUnique);
		if (dataSource == null) {
			throw new InvalidSetupException("pgbroker needs one DataSource, and found " + any.stream().count() + ".",
					"Set spring.datasource.url. If there are several, mark one with @PgBrokerDataSource or @Primary.");
		}
		return dataSource;
	}

	/**
	 * Asks for the data source itself, so that Spring closes the pool only after the
	 * beans that use it.
	 */
	@Bean
	Database pgBrokerDatabase(SchemaSetup setup, @PgBrokerDataSource ObjectProvider<DataSource> marked,
			ObjectProvider<DataSource> any) {
		return setup.afterMigrations(dataSource(marked, any));
	}

	@Bean
	@Lazy
	@DependsOnDatabaseInitialization
	ApplicationMigrations pgBrokerApplicationMigrations() {
		return new ApplicationMigrations();
	}

	/**
	 * Liquibase and {@code spring.sql.init} run when their beans are initialized.
	 */
	@Bean
	static BeanPostProcessor pgBrokerInstallBeforeMigrations(ObjectProvider<SchemaSetup> setup) {
		return new BeanPostProcessor() {

			@Override
			public Object postProcessBeforeInitialization(Object bean, String name) {
				if (bean instanceof DataSourceScriptDatabaseInitializer || isLiquibase(bean.getClass())) {
					setup.getObject().beforeMigrations();
				}
				return bean;
			}

		};
	}

	private static boolean isLiquibase(@Nullable Class<?> type) {
		return type != null && (LIQUIBASE.contains(type.getName()) || isLiquibase(type.getSuperclass()));
	}

	/**
	 * Boot runs every migration that it knows of before it creates this bean.
	 */
	static final class ApplicationMigrations {

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(Callback.class)
	static final class WithFlyway {

		@Bean
		static InstallBeforeFlyway pgBrokerInstallBeforeFlyway(ObjectProvider<SchemaSetup> setup) {
			return new InstallBeforeFlyway(setup::getObject);
		}

	}

}
