package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.InvalidJobException;
import io.pgbroker.JobGroups;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

/**
 * Jobs that have an idempotency key as well as parents or a group.
 */
class IdempotentLinkTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final TestNode node = this.cluster.producer();

	private final JobGroups groups = this.node.bean(JobGroups.class);

	private final long group = this.groups.open("billing", null, null);

	@Test
	void repeatsInOneCallOrAfterTheSealAddNoMember() {
		List<EnqueuedJob> first = this.node.jobs()
			.enqueueAll(List.of(member("a"), request("other").uniqueKey("a"), member("b"), member("a"), bill("b"),
					bill("c"), member("c")));
		assertThat(first).extracting(EnqueuedJob::created).containsExactly(true, true, true, false, false, true, false);
		assertThat(List.of(first.get(3), first.get(4), first.get(6))).extracting(EnqueuedJob::id)
			.containsExactly(first.get(0).id(), first.get(2).id(), first.get(5).id());
		this.groups.seal(this.group);
		assertThat(this.node.jobs().enqueue(member("a"))).isEqualTo(first.get(3));
		assertThat(enqueueInSql("a", "group_id => " + this.group)).isEqualTo(first.get(0).id());
		assertThat(this.database.count("pgbroker.group_member")).isEqualTo(2);
	}

	@Test
	void repeatAddsNoEdgeAndOutlivesItsParent() {
		long parent = this.node.enqueue("other");
		long child = enqueueInSql("a", "depends_on => ARRAY[" + parent + "]");
		assertThat(this.node.job(child).state()).isEqualTo(JobState.BLOCKED);
		assertThat(this.node.jobs().enqueue(bill("a").dependsOn(this.node.enqueue("other"))))
			.isEqualTo(new EnqueuedJob(child, false));
		assertThat(this.database.count("pgbroker.dependency")).isOne();
		this.cluster.worker().awaitState(child, JobState.SUCCEEDED);
		this.database.jdbc().update("DELETE FROM pgbroker.history");
		assertThat(this.node.jobs().enqueue(bill("a").dependsOn(parent))).isEqualTo(new EnqueuedJob(child, false));
		assertThat(enqueueInSql("a", "depends_on => ARRAY[" + parent + "]")).isEqualTo(child);
	}

	@Test
	void keyIsFreeAfterARefusalAndAfterItsPeriod() {
		this.node.transactions().executeWithoutResult((status) -> {
			assertThatExceptionOfType(InvalidJobException.class)
				.isThrownBy(() -> this.node.enqueue(bill("a").dependsOn(999_999)));
			assertThat(this.node.jobs().enqueue(member("a")).created()).isTrue();
		});
		this.database.jdbc().update("UPDATE pgbroker.job_key SET until = until - interval '1 day'");
		assertThat(this.node.jobs().enqueue(member("a")).created()).isTrue();
		assertThat(this.database.count("pgbroker.group_member")).isEqualTo(2);
	}

	@Test
	void repeatThatWaitsForTheFirstRequestDoesNotHoldUpItsSeal() {
		CompletableFuture<EnqueuedJob> repeat = new CompletableFuture<>();
		long first = this.node.transactions().execute((status) -> {
			long id = this.node.enqueue(member("a"));
			repeat.completeAsync(() -> this.node.jobs().enqueue(member("a")));
			await().until(() -> this.database
				.count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == 1);
			this.groups.seal(this.group);
			return id;
		});
		assertThat(repeat.join()).isEqualTo(new EnqueuedJob(first, false));
	}

	private static JobRequest bill(String key) {
		return request("plain").idempotencyKey(key, Duration.ofDays(1));
	}

	private JobRequest member(String key) {
		return bill(key).group(this.group);
	}

	private long enqueueInSql(String key, String link) {
		return this.database.jdbc()
			.queryForObject("SELECT pgbroker.enqueue('plain', idempotency_key => ?, idempotency_period => '1 day', "
					+ link + ")", Long.class, key);
	}

}
