package io.pgbroker.internal.admin;

import java.util.List;

import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestRoles;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;

class KeyCostTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	private final TestRoles roles = new TestRoles(this.cluster);

	@Test
	void callsByKeyReadOnlyTheirOwnJobsUnderRowLevelSecurity() {
		TestNode node = this.roles.node("producer")
			.with("pgbroker.tenancy.rls=true", "pgbroker.worker.enabled=false")
			.start();
		this.roles.asSuperuser("SELECT pgbroker.grant_access('$producer', 'worker')");
		// Jobs 1 and 2 are the oldest. The others differ from them in key or in type.
		this.roles.asSuperuser(
				"""
						INSERT INTO pgbroker.job (id, enqueued_at, scheduled_for, run_at, priority, type, key, tenant)
						SELECT id, now(), now(), now(), 0, CASE WHEN id % 4 = 3 THEN 'b' ELSE 'a' END,
						       CASE WHEN id % 4 = 3 THEN 'key 1' ELSE 'key ' || id END, 'acme'
						FROM generate_series(1, 20000, 2) id;
						INSERT INTO pgbroker.history (id, enqueued_at, run_at, finished_at, priority, attempt, slot, cancelled, type, key, tenant)
						SELECT id, now(), now(), now(), 0, 1, 0, false, 'a', 'key ' || id, 'acme' FROM generate_series(2, 20000, 2) id""");
		// Version 13 cannot use the index for the tenant under row-level security.
		this.roles.asSuperuser("""
				INSERT INTO pgbroker.job (id, enqueued_at, scheduled_for, run_at, priority, type, key, tenant)
				SELECT id, now(), now(), now(), 0, 'a', 'key 1', 'tenant ' || id FROM generate_series(20001, 25000) id
				WHERE current_setting('server_version_num')::integer >= 140000;
				INSERT INTO pgbroker.ready SELECT run_at, id, -1, 0, type, tenant FROM pgbroker.job""");
		for (String statistics : List.of("SELECT", "ANALYZE")) {
			this.roles.asSuperuser(statistics);
			assertCheap(node, "unnest(pgbroker.jobs_with_key('{a}', 'key 1', 'acme'))");
			assertCheap(node, "pgbroker.cancel_by_key('{a}', 'key 1', 'acme')");
			assertCheap(node, "pgbroker.reschedule_by_key('{a}', 'key 1', 'acme', now() + interval '1 day')");
			assertCheap(node, "pgbroker.signal_by_key('{a}', 'key 1', 'acme', 'go', '1', NULL) WHERE reached = 1");
			for (String query : List.of("NULL, NULL, NULL, 'key 5'", "NULL, NULL, NULL, 'key 2'",
					"'SUCCEEDED', 'a', 'acme', 'key 2'", "'READY', 'a', 'acme', 'key 5'",
					"'LIVE', 'a', 'acme', 'key 1'", "NULL, 'a', 'acme', 'key 1'")) {
				assertCheap(node, "pgbroker.search(NULL, " + query + ", NULL, NULL, NULL, NULL, 1000000, 50)");
			}
		}
	}

	private static void assertCheap(TestNode node, String call) {
		String rowsRead = """
				SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = 'pgbroker'::regnamespace""";
		node.transactions().executeWithoutResult((status) -> {
			node.jdbc().execute("SET LOCAL app.tenant = 'acme'");
			long before = node.jdbc().queryForObject(rowsRead, Long.class);
			assertThat(node.jdbc().queryForObject("SELECT count(*) FROM " + call, Long.class)).as(call).isOne();
			assertThat(node.jdbc().queryForObject(rowsRead, Long.class) - before).as(call).isLessThan(100);
			status.setRollbackOnly();
		});
	}

}
