package io.pgbroker.internal.schema;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Supplier;

import javax.sql.DataSource;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class MigrationTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	@Test
	void modeValidateRefusesAnEmptyDatabaseAndModeNoneLeavesItEmpty() {
		DdlLog ddl = DdlLog.of(this.cluster.database());
		assertThatThrownBy(() -> this.cluster.producer("pgbroker.migration.mode=validate"))
			.hasMessageContainingAll("'pgbroker' is not installed", "pgbroker.migration.mode=migrate");
		this.cluster.producer("pgbroker.migration.mode=none");
		assertThat(ddl.count()).isZero();
	}

	@Test
	void droppedSchemaIsInstalledAgainByTheSameJvm() {
		for (int i = 0; i < 3; i++) {
			migrate(this.cluster.database().dataSource());
			this.cluster.database().jdbc().execute("DROP SCHEMA pgbroker CASCADE");
		}
	}

	@Test
	void migrationThatFailsLeavesNothingBehindAndCanBeRepeated() {
		TestDatabase database = this.cluster.database();
		database.jdbc().execute("CREATE SCHEMA pgbroker; CREATE TABLE pgbroker.lease ()");
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(() -> migrate(database.dataSource()))
			.withMessageContaining("\"lease\" already exists");
		assertThat(database.count("pg_tables WHERE schemaname = 'pgbroker'")).isOne();

		database.jdbc().execute("DROP TABLE pgbroker.lease");
		migrate(database.dataSource());
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void nothingIsLeftOnTheConnection(boolean autoCommit) throws SQLException {
		// Unlike a pool, this resets nothing when the connection comes back.
		Connection connection = this.cluster.closeLater(this.cluster.database().dataSource().getConnection());
		JdbcTemplate session = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
		session.execute("SET search_path = \"Shop\", public");
		Supplier<Object> settings = () -> session.queryForList(
				"SELECT name, setting FROM pg_settings WHERE context <> 'internal' AND name NOT LIKE 'plpgsql.%'");
		Object before = settings.get();
		connection.setAutoCommit(autoCommit);

		migrate(session.getDataSource());

		assertThat(connection.getAutoCommit()).isEqualTo(autoCommit);
		assertThat(this.cluster.database()
			.count("pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in%'")).isZero();
		assertThat(settings.get()).isEqualTo(before);
		assertThat(session.queryForList("SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"))
			.isEmpty();
	}

	@ParameterizedTest
	@ValueSource(strings = { "schema=shop", "connection-init-sql=SELECT set_config('search_path', 'shop', false)" })
	void poolOfOneKeepsWhatItSetUpInAnUncommittedTransaction(String setting) {
		TestNode node = this.cluster.producer("spring.datasource.hikari.maximum-pool-size=1",
				"spring.datasource.hikari.auto-commit=false", "spring.datasource.hikari." + setting);
		assertThat(node.jdbc().queryForObject("SHOW search_path", String.class)).isEqualTo("shop");
	}

	private static void migrate(DataSource dataSource) {
		new SchemaInstaller(dataSource, "pgbroker").install(MigrationMode.MIGRATE);
	}

}
