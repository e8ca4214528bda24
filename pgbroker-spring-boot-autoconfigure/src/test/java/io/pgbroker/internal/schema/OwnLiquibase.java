package io.pgbroker.internal.schema;

import java.util.Map;

import javax.sql.DataSource;

import liquibase.exception.LiquibaseException;
import liquibase.integration.spring.SpringLiquibase;

import org.springframework.core.io.DefaultResourceLoader;

/**
 * An application's own Liquibase, which runs pgbroker's changelog.
 */
final class OwnLiquibase {

	private OwnLiquibase() {
	}

	static void runCurrent(DataSource dataSource) throws LiquibaseException {
		of(dataSource, OwnLiquibase.class.getClassLoader()).afterPropertiesSet();
	}

	static void runReleased(DataSource dataSource) throws LiquibaseException {
		of(dataSource, Version1Schema.FILES).afterPropertiesSet();
	}

	/**
	 * The released jar kept this history in pgbroker's schema.
	 */
	static void runAsTheReleasedMigrateModeDid(DataSource dataSource) throws LiquibaseException {
		SpringLiquibase liquibase = of(dataSource, Version1Schema.FILES);
		liquibase.setLiquibaseSchema("pgbroker");
		liquibase.setDatabaseChangeLogTable("pgbroker_changelog");
		liquibase.setDatabaseChangeLogLockTable("pgbroker_changelog_lock");
		liquibase.afterPropertiesSet();
	}

	private static SpringLiquibase of(DataSource dataSource, ClassLoader files) {
		SpringLiquibase liquibase = new SpringLiquibase();
		liquibase.setDataSource(dataSource);
		liquibase.setResourceLoader(new DefaultResourceLoader(files));
		liquibase.setChangeLog("classpath:io/pgbroker/schema/changelog.yaml");
		liquibase.setChangeLogParameters(Map.of("pgbrokerSchema", "pgbroker"));
		liquibase.setAnalyticsEnabled(false);
		return liquibase;
	}

}
