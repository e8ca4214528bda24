package io.pgbroker.chaos;

import java.nio.file.Path;

import com.zaxxer.hikari.HikariDataSource;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestRouting;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

import static io.pgbroker.fixture.TestRouting.routed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class ReplicaRoutingTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	@Test
	void replicaIsReadButNeverWrittenEvenOnceItIsPromoted(@TempDir Path folder) throws Exception {
		PostgresServer primary = this.cluster.closeLater(new PostgresServer(folder, "primary"));
		PostgresServer replica = this.cluster.closeLater(new PostgresServer(folder, "replica"));
		primary.initialize();
		primary.start("fsync=off");
		TestNode node = this.cluster.node(TestRouting.class)
			.with("spring.datasource.url=" + primary.url(), "routed-url=" + replica.url(),
					"pgbroker.worker.enabled=false")
			.start();
		long copied = node.enqueue("copied");
		primary.stop();
		replica.copyAsStandbyOf(primary);
		replica.start("fsync=off");
		primary.start("fsync=off");
		node.context().getBean("defaultPool", HikariDataSource.class).getHikariPoolMXBean().softEvictConnections();
		long later = node.enqueue("after the restart");

		routed(() -> {
			node.transactions().executeWithoutResult((status) -> {
				assertThat(node.jobs().find(copied)).isPresent();
				assertThat(node.jobs().find(later)).isEmpty();
				assertThatThrownBy(() -> node.enqueue("refused")).hasMessageContaining("to a replica");
			});
			node.enqueue("outside a transaction");
			replica.jdbc().execute("SELECT pg_promote()");
			assertThatThrownBy(() -> node.transactions().executeWithoutResult((status) -> node.enqueue("refused")))
				.hasMessageContaining("to another database");
		});
		assertThat(primary.jdbc().queryForList("SELECT type FROM pgbroker.job ORDER BY id", String.class))
			.containsExactly("copied", "after the restart", "outside a transaction");
		this.cluster.close();
	}

}
