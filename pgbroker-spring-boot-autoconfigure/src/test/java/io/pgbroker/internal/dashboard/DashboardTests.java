package io.pgbroker.internal.dashboard;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobCounts;
import io.pgbroker.JobGroup;
import io.pgbroker.JobGroups;
import io.pgbroker.JobSchedule;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.JobTenants;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.TenantResolver;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestKafka;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestRoles;
import io.pgbroker.fixture.TestWeb;
import io.pgbroker.fixture.ThreadTenants;
import io.pgbroker.internal.admin.DatabaseClock;
import io.pgbroker.internal.admin.JobInspector;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.outbox.OutboxStore;
import io.pgbroker.internal.tenancy.Tenants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.util.ObjectUtils;
import org.springframework.web.util.HtmlUtils;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

@ExtendWith(OutputCaptureExtension.class)
class DashboardTests {

	private static final List<String> PAGES = List.of("", "/jobs", "/groups", "/schedules", "/nodes", "/outbox");

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void readingAndChangingTakeTheirOwnAuthorityAndATokenAndAreLogged(CapturedOutput output) {
		TestNode node = start(true, TestWeb.Users.class).start();
		long id = node.enqueue("x");
		assertThat(Stream.of(null, "nobody", "reader")
			.map((user) -> new TestWeb(node, user).get("/pgbroker").statusCode())).containsExactly(401, 403, 200);
		TestWeb reader = new TestWeb(node, "reader");
		assertThat(PAGES).allSatisfy((page) -> assertThat(reader.get("/pgbroker" + page))
			.matches((response) -> response.statusCode() == 200 && !response.body().contains("data-post")
					&& response.headers()
						.firstValue("Content-Security-Policy")
						.orElseThrow()
						.startsWith("default-src 'none'")));
		TestWeb writer = new TestWeb(node, "writer");
		Map<String, String> tokens = tokens(writer);
		assertThat(tokens).hasSize(2)
			.allSatisfy((name,
					token) -> assertThat(
							writer.post("/pgbroker/jobs/cancel", "id=" + id, Map.of(name, token)).statusCode())
						.isBetween(401, 403));
		assertThat(node.job(id).state()).isEqualTo(JobState.READY);
		assertThat(writer.post("/pgbroker/jobs/cancel", "id=" + id + "&spread=%0Aforged", tokens).body())
			.contains("\"changed\":1");
		Stream.of("payload", "Payload")
			.forEach((name) -> writer.post("/pgbroker/jobs/retry-with", "id=" + id + "&" + name + "=secret", tokens));
		assertThat(output.getAll()).contains("writer: cancel jobs {id=" + id, "payload=(6 characters)")
			.doesNotContain("=secret");
	}

	@Test
	void itIsOffByDefaultAndWithoutSecurityNeedsAnonymousAccessSpeltOut() {
		assertThat(new TestWeb(start(false).with("pgbroker.dashboard.enabled=false").start(), null).get("/pgbroker")
			.statusCode()).isEqualTo(404);
		assertThatThrownBy(() -> start(false).start()).hasMessageContaining("pgbroker.dashboard.anonymous");
		TestWeb web = new TestWeb(start(false).with("pgbroker.dashboard.anonymous=read").start(), null);
		String token = UUID.randomUUID().toString();
		assertThat(web
			.post("/pgbroker/types/pause", "name=x",
					Map.of("Cookie", "pgbroker-csrf=" + token, "X-PgBroker-Token", token))
			.statusCode()).isEqualTo(401);
		assertThat(web.get("/pgbroker/jobs?since=2030-01-31+08:00&state=+Failed").statusCode()).isEqualTo(200);
		assertThat(web.get("/pgbroker/jobs?since=yesterday"))
			.matches((response) -> response.statusCode() == 400 && response.body().contains("since is"));
		assertThat(Stream.of("/jobs/1", "/jobs/x", "/jobs?key=a%00", "/dashboard.css", "/layout.html")
			.map((path) -> web.get("/pgbroker" + path).statusCode())).containsExactly(404, 400, 400, 200, 404);
	}

	@Test
	void tenantSeesAndChangesOnlyItsOwnAndAnOperatorEveryones() {
		TestNode node = start(true, TestWeb.Users.class, TenantA.class).start();
		long theirs = node.bean(JobTenants.class).callAs("b", () -> {
			node.bean(JobSchedules.class).create(ScheduleRequest.cron("of-b", "@yearly", request("of-b")).zone("UTC"));
			node.bean(JobGroups.class).open("of-b", null, null);
			return node.enqueue("of-b");
		});
		TestWeb tenant = new TestWeb(node, "writer");
		assertThat(PAGES).noneMatch((page) -> tenant.get("/pgbroker" + page + "?tenant=b").body().contains("of-b"));
		assertThat(tenant.get("/pgbroker/jobs/" + theirs).statusCode()).isEqualTo(404);
		assertThat(tenant.post("/pgbroker/jobs/delete", "id=" + theirs, tokens(tenant)).body())
			.contains("\"changed\":0");
		assertThat(tenant.post("/pgbroker/schedules/trigger", "name=of-b&tenant=b", tokens(tenant)).body())
			.contains("\"changed\":0");
		assertThat(tenant.post("/pgbroker/types/pause", "name=x", tokens(tenant)).statusCode()).isEqualTo(400);
		assertThat(PAGES.subList(0, 4)).allMatch(
				(page) -> new TestWeb(node, "operator").get("/pgbroker" + page + "?tenant=b").body().contains("of-b"));
	}

	@Test
	void requestThatResolvesToNoTenantIsLetInOnlyForAnOperatorAndLinksKeepTheServletsPath() {
		TestNode node = start(true, TestWeb.Users.class, ThreadTenants.class).with("spring.mvc.servlet.path=/api")
			.start();
		assertThat(new TestWeb(node, "writer").get("/api/pgbroker/jobs").statusCode()).isEqualTo(403);
		assertThat(new TestWeb(node, "operator").get("/api/pgbroker/jobs").body())
			.contains("href=\"/shop/api/pgbroker/dashboard.css");
	}

	@Test
	void underRowLevelSecurityTooARequestWithNoTenantIsLetInOnlyForAnOperator() {
		TestCluster secured = this.cluster.closeLater(new TestCluster(TestDatabase::empty));
		TestNode node = TestWeb
			.application(new TestRoles(secured).node("worker", TestWeb.Everything.class, TestWeb.Users.class,
					ThreadTenants.class), true)
			.with("pgbroker.dashboard.enabled=true", "pgbroker.tenancy.rls=true")
			.start();
		node.bean(JobSchedules.class).create(ScheduleRequest.cron("own", "@yearly", request("x")).zone("UTC"));
		TestWeb writer = new TestWeb(node, "writer");
		assertThat(PAGES).allMatch((page) -> writer.get("/pgbroker" + page).statusCode() == 403);
		assertThat(writer.post("/pgbroker/schedules/pause", "name=own", tokens(writer)))
			.matches((response) -> response.statusCode() == 403 && response.body().contains("PGBROKER_OPERATOR"));
		TestWeb operator = new TestWeb(node, "operator");
		assertThat(PAGES).allMatch((page) -> operator.get("/pgbroker" + page + "/").statusCode() == 200);
		assertThat(operator.post("/pgbroker/schedules/pause", "name=own", tokens(operator)).body())
			.contains("\"changed\":1");
	}

	@Test
	void schedulesPageShowsExactTimingsAndOnlyFiringsThatWillHappen() {
		TestNode node = start(false).with("pgbroker.dashboard.anonymous=read").start();
		JobSchedules schedules = node.bean(JobSchedules.class);
		schedules.create(ScheduleRequest.fixedDelay("poll", Duration.ofSeconds(150), request("unhandled")));
		schedules.trigger("poll");
		schedules.create(ScheduleRequest.fixedRate("brief", Duration.ofHours(60), request("unhandled"))
			.startAt(Instant.parse("2100-01-01T07:11:00Z"))
			.endAt(Instant.parse("2100-01-02T08:22:00Z")));
		schedules.create(ScheduleRequest.cron("over", "@daily", request("unhandled")).zone("UTC").endAt(Instant.EPOCH));
		assertThat(new TestWeb(node, null).get("/pgbroker/schedules").body())
			.contains("2 min 30 s after each job ends", "Every 2 d 12 h", "07:11", "08:22", "ENDED", "2100")
			.containsOnlyOnce("Waits for its job to end")
			.doesNotContain("19:11");

		node.jdbc().execute("""
				INSERT INTO pgbroker.schedule (name, type, cron, zone, rate_millis, starts_at, ends_at) VALUES
				    ('lower', 't', '0 9 * * *', 'europe/zurich', NULL, '2100-01-01', NULL),
				    ('unknown', 't', '0 9 * * *', 'Mars/Olympus', NULL, NULL, NULL),
				    ('stray', 't', NULL, 'Mars/Olympus', 179 * 60000, NULL, NULL),
				    ('unbounded', 't', '0 9 * * *', 'Asia/Tokyo', NULL, '-infinity', 'infinity'),
				    ('never', 't', '0 9 * * *', 'Asia/Tokyo', NULL, 'infinity', NULL)""");
		TestWeb web = new TestWeb(node, null);
		assertThat(web.get("/pgbroker/schedules").body()).contains("2100-01-01 09:00:00 Europe/Zurich",
				"2100-01-01 08:00:00 UTC", "is unknown", "Every 2 h 59 min");
		assertThat(schedules.find("lower").orElseThrow().zone()).isEqualTo("Europe/Zurich");

		node.jdbc().execute("""
				DELETE FROM pgbroker.schedule;
				INSERT INTO pgbroker.schedule (name, tenant, type, rate_millis, paused)
				SELECT 'Über-' || n / 2, 'tenant-' || n % 2, 't', 1000, true FROM generate_series(0, 49) n""");
		assertThat(web.get("/pgbroker/schedules").body()).doesNotContain("More schedules");
		schedules.create(ScheduleRequest.cron("own", "@yearly", request("report")).zone("UTC"));
		assertThat(web.get("/pgbroker/schedules").body()).contains("afterTenant=tenant-1&amp;after=%C3%9Cber-8");
		assertThat(schedules.search("", "tenant-1", "Über-8", 9)).extracting(JobSchedule::name)
			.containsExactly("Über-9");
		assertThat(Stream.of("ber-24 ", "TENANT-1", "repo", "%")
			.map((text) -> schedules.search(text, null, "", 99).size())).containsExactly(2, 25, 1, 0);
		assertThat(node.bean(JobTenants.class).callAs("tenant-0", () -> schedules.search("", null, "", 99)))
			.hasSize(25);
	}

	@Test
	void durationsFromNowAndOverdueMarksFollowTheDatabasesClock() {
		TestNode node = start(false).with("pgbroker.dashboard.anonymous=write", "pgbroker.worker.enabled=false")
			.start();
		TestWeb web = new TestWeb(node, null);
		long id = node.enqueue("t");
		node.bean(JobSchedules.class).create(ScheduleRequest.fixedRate("daily", Duration.ofDays(1), request("t")));
		node.jdbc().execute("UPDATE pgbroker.schedule SET (planned, next_at) = (true, now() + interval '1 day')");
		assertThat(web.get("/pgbroker/schedules").body()).doesNotContain("Overdue");

		node.bean(Database.class).moveClock(Duration.ofDays(10));
		assertThat(web.get("/pgbroker/schedules").body()).contains("Overdue");
		assertThat(web.get("/pgbroker/jobs/" + id).body()).contains("10 d ago");
		Instant before = new DatabaseClock(node.bean(Database.class)).instant();
		assertThat(web.post("/pgbroker/jobs/reschedule", "id=" + id + "&at=2h", tokens(web)).statusCode())
			.isEqualTo(200);
		assertThat(Duration.between(before, node.job(id).runAt()).toHours()).isEqualTo(2);
	}

	@Test
	void largeListsAreCappedAndSaySoAndPagesEndExactly() {
		TestNode node = start(false, TestKafka.Starter.class)
			.with("pgbroker.dashboard.anonymous=write", "pgbroker.worker.enabled=false", "pgbroker.outbox.enabled=true")
			.start();
		TestWeb web = new TestWeb(node, null);
		JobGroups groups = node.bean(JobGroups.class);
		long large = groups.open("large", null, null);
		node.jdbc()
			.update("INSERT INTO pgbroker.group_member SELECT nextval('pgbroker.job_id'), ? FROM generate_series(1, 16000)",
					large);
		long failed = node.enqueue(request("t").group(large));
		node.jdbc().update("INSERT INTO pgbroker.failed VALUES (?, now())", failed);
		IntStream.range(0, 24).forEach((index) -> groups.open("small", null, null));
		assertThat(node.bean(JobAdmin.class).groups(large + 1)).singleElement()
			.matches((group) -> group.capped() && group.failed() == 1 && group.state() == JobGroup.State.FAILED);
		assertThat(groups.find(large).orElseThrow()).matches((group) -> !group.capped() && group.succeeded() == 16_000);
		assertThat(web.get("/pgbroker/groups").body()).contains(">1+<").doesNotContain("Older groups");
		groups.open("one more", null, null);
		assertThat(web.get("/pgbroker/groups").body()).contains("Older groups");
		assertThat(web.get("/pgbroker/groups?id=" + failed).statusCode()).isEqualTo(404);
		assertThat(web.get("/pgbroker/groups?id=" + large).body()).contains("Members: 16,001<", "not refreshed");
		node.jdbc().execute("DELETE FROM pgbroker.failed");
		assertThat(web.get("/pgbroker/groups?before=" + (large + 1)).body()).contains("Retry failed", "Count exactly");
		assertThat(web.get("/pgbroker/groups?id=" + large).body()).doesNotContain("Retry failed", "Count exactly");

		OutboxAdmin outbox = node.bean(OutboxAdmin.class);
		String insert = "INSERT INTO pgbroker.outbox SELECT n, now(), gen_random_uuid(), 't' FROM generate_series(?, ?, ?) n";
		node.jdbc().update(insert, 5, 2_503 * 5, 5);
		assertThat(outbox.status()).matches((status) -> status.pending() == 2_503 && !status.pendingCapped());
		node.jdbc().update(insert, 100_000, 200_000, 1);
		node.jdbc().execute("""
				INSERT INTO pgbroker.outbox_parked (id, sent_at, message_id, topic, tenant, parked_at, error)
				SELECT n * 5 + 1, now(), gen_random_uuid(), 't', '', now(), 'error-' || n FROM generate_series(1, 50) n;
				UPDATE pgbroker.outbox_relay SET (problem, weakness) = ('Kafka <is> down', 'One replica')""");
		assertThat(web.get("/pgbroker/outbox").body()).contains("100,000+", "Kafka &lt;is&gt; down", "One replica",
				"error-25", "outbox?after=126");
		assertThat(web.get("/pgbroker/outbox?after=126").body()).contains("error-26", "error-50")
			.doesNotContain("error-25", "More parked");
		assertThat(web.get("/pgbroker/outbox?id=1-2-3-4-5").body()).contains("id is", "must be a message");
		assertThat(new OutboxStore(node.bean(Database.class)).briefStatus(null))
			.matches((status) -> status.pending() == 100 && status.parked() == 50 && status.problem() != null);

		addNode(node);
		node.jdbc().execute("UPDATE pgbroker.outbox_relay SET node_id = (SELECT id FROM pgbroker.node)");
		assertThat(outbox.status().relay()).isEqualTo("other");
		node.jdbc().execute("UPDATE pgbroker.node SET renewed_at = now() - interval '2 hours'");
		assertThat(outbox.status().relay()).as("once its lease has run out").isNull();
	}

	@Test
	void overviewTypeAndQueueShowRetryingJobsAndMarkStaleCounts() {
		TestNode node = start(false).with("pgbroker.dashboard.anonymous=read", "pgbroker.worker.enabled=false").start();
		addNode(node);
		node.jobs().enqueueAll(Collections.nCopies(10_001, request("t")));
		node.jdbc()
			.execute(
					"""
							UPDATE pgbroker.job SET attempt = 1 WHERE id <= 1234;
							SELECT pgbroker.take_census(), pgbroker.take_error_census();
							UPDATE pgbroker.installation
							SET (error_census_at, next_error_census_at, next_census_at) = (now() - interval '1 hour', 'infinity', 'infinity')""");
		TestWeb web = new TestWeb(node, null);
		List<String> pages = List.of("/pgbroker", "/pgbroker/type?name=t", "/pgbroker/queue?name=default");
		assertThat(pages).allSatisfy((page) -> assertThat(web.get(page).body())
			.contains("RETRYING some dated", "RETRYING</span><strong>1,234<", "Stale: errors counted 1 h")
			.doesNotContain("READY some dated", "Stale: counted"));
		assertThat(web.get("/pgbroker/queue?name=default").body()).contains("true\">1,234</a>");
		node.jdbc().execute("UPDATE pgbroker.installation SET census_at = now() - interval '1 hour'");
		assertThat(pages)
			.allSatisfy((page) -> assertThat(web.get(page).body()).contains("READY some dated", "Stale: counted 1 h"));
	}

	@Test
	void jobPageReadsOnlyTheLatestStepsAndRetriesAreCountedBeyondTheListedCauses() {
		TestNode node = start(false).with("pgbroker.dashboard.anonymous=read", "pgbroker.worker.enabled=false").start();
		long id = node.enqueue("long");
		node.jdbc().update("""
				INSERT INTO pgbroker.step (job_id, name, number, started_at, value)
				SELECT ?, 'row-' || n, n, now() - (2000 - n) * interval '1 second', int4send(n)
				FROM generate_series(1, 1000) n""", id);
		IntStream.range(0, 2).forEach((index) -> node.jobs().signal(id, "go", index));
		assertThat(new JobInspector(node.bean(Database.class), node.bean(Tenants.class)).inspectLatest(id, 50))
			.hasValueSatisfying((latest) -> assertThat(latest.details().steps()).hasSize(50));
		assertThat(new TestWeb(node, null).get("/pgbroker/jobs/" + id).body())
			.contains("row-953", "row-1000", "\\x00\\x00\\x03\\xe8", "Signal sent", "952 earlier steps")
			.doesNotContain("row-952");

		node.jobs().enqueueAll(Collections.nCopies(120, request("t")));
		node.jdbc().execute("UPDATE pgbroker.job SET (attempt, cause) = (1, 'Cause' || id) WHERE type = 't'");
		JobCounts counts = node.bean(JobAdmin.class).counts();
		assertThat(counts.retries()).hasSize(100);
		assertThat(counts.types()).extracting(JobCounts.OfType::retrying).containsExactly(0L, 120L);
	}

	private static void addNode(TestNode node) {
		node.jdbc()
			.execute(
					"""
							INSERT INTO pgbroker.node VALUES (gen_random_uuid(), now(), now(), now(), '1 hour', 'other', '{t}', '{1}', '{}', '{}',
							    '[{"name": "default", "concurrency": 1, "running": true, "types": ["t"]}]', 2)""");
	}

	private TestCluster.Builder start(boolean security, Class<?>... sources) {
		return TestWeb
			.application(this.cluster.node(ObjectUtils.addObjectToArray(sources, TestWeb.Everything.class)), security)
			.with("pgbroker.dashboard.enabled=true");
	}

	private static Map<String, String> tokens(TestWeb web) {
		String attribute = web.get("/pgbroker").body().split("data-tokens=\"", 2)[1].split("\"", 2)[0];
		return JsonMapper.shared().readerForMapOf(String.class).readValue(HtmlUtils.htmlUnescape(attribute));
	}

	static class TenantA implements TenantResolver {

		@Override
		public String currentTenant() {
			return "a";
		}

	}

}
