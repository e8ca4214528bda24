package io.pgbroker.internal.enqueue;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import io.pgbroker.InvalidJobException;
import io.pgbroker.Job;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.Uniqueness;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;
import tools.jackson.databind.json.JsonMapper;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * One table of requests, for both {@code JobTemplate} and {@code pgbroker.enqueue}.
 */
class EnqueueValidationTests {

	private static final int MEGABYTE = 1 << 20;

	private static final int MAX_PARENTS = 10_000;

	private static final Duration MAX_DELAY = Duration.ofDays(365_000);

	private static final Duration SECOND = Duration.ofSeconds(1);

	private static final Duration MICROSECOND = Duration.ofNanos(1_000);

	private static final Instant EARLIEST = Instant.parse("0001-01-01T00:00:00Z");

	private static final Instant LATEST = Instant.parse("9999-12-31T23:59:59Z");

	/**
	 * Four bytes in UTF-8, and two chars in Java.
	 */
	private static final String EMOJI = "😀";

	private static final JobRequest MAIL = request("mail");

	/**
	 * In the C locale, PostgreSQL knows nothing of characters outside ASCII. The checks
	 * must not depend on that knowledge, nor this test on the server's locale.
	 */
	@AutoClose
	private static final TestCluster cluster = new TestCluster(
			() -> TestDatabase.create("TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'"));

	private static TestNode node;

	@BeforeAll
	static void startAndEnqueueParents() {
		node = cluster.producer();
		node.jobs().enqueueAll(Collections.nCopies(MAX_PARENTS + 1, request("parent")));
	}

	static Stream<Case> cases() {
		return Stream
			.of(Stream.of("x", "語", EMOJI).flatMap(EnqueueValidationTests::lengths), spaces(), controlCharacters(),
					times(), links(), bytesAndSpaces(), differences())
			.flatMap(Function.identity());
	}

	private static Stream<Case> lengths(String c) {
		String longestKey = c.repeat(c.equals(EMOJI) ? 384 : 512);
		String tooLong = c.repeat(513);
		String longestPayload = c + "x".repeat(MEGABYTE - 2 - c.getBytes(StandardCharsets.UTF_8).length);
		return Stream.of(accepted("type of 128 " + c, request(c.repeat(128))),
				refused("type of 129 " + c, request(c.repeat(129)), "type name has 129 characters; the limit is 128",
						"type name must have 1 to 128 characters"),
				accepted("tenant of 128 " + c, MAIL.tenant(c.repeat(128))),
				refused("tenant of 129 " + c, MAIL.tenant(c.repeat(129)), "tenant's name has 129 characters",
						"tenant's name must have 1 to 128 characters"),
				accepted("longest key of " + c, MAIL.key(longestKey)),
				refused("key of 513 " + c, MAIL.key(tooLong),
						"key of job type 'mail' has 513 characters; the limit is 512", "512 characters"),
				accepted("longest unique key of " + c, MAIL.uniqueKey(longestKey)),
				refused("unique key of 513 " + c, MAIL.uniqueKey(tooLong), "513 characters", "512 characters"),
				accepted("longest debounce key of " + c, MAIL.debounce(longestKey, SECOND, SECOND)),
				refused("debounce key of 513 " + c, MAIL.debounce(tooLong, SECOND, SECOND), "513 characters",
						"512 characters"),
				accepted("longest idempotency key of " + c, MAIL.idempotencyKey(longestKey, SECOND)),
				refused("idempotency key of 513 " + c, MAIL.idempotencyKey(tooLong, SECOND), "513 characters",
						"512 characters"),
				accepted("header name of 128 " + c, MAIL.header(c.repeat(128), "")),
				refused("header name of 129 " + c, MAIL.header(c.repeat(129), ""),
						"header name of job type 'mail' has 129 characters", "header name of over 128"),
				accepted("headers of 8192 " + c, MAIL.header(c, c.repeat(4095)).header("h", c.repeat(4095))),
				refused("headers of 8193 " + c, MAIL.header(c, c.repeat(4096)).header("h", c.repeat(4095)),
						"8193 characters in all", "over 8192"),
				refused("header value of 8193 " + c, MAIL.header("h", c.repeat(8193)),
						"header 'h' of job type 'mail' has 8193 characters", "over 8192"),
				accepted("payload of a megabyte with " + c, JobRequest.of("mail", longestPayload)),
				refused("payload of a byte more with " + c, JobRequest.of("mail", longestPayload + "x"),
						"raise pgbroker.max-payload-size", "over pgbroker.max-payload-size"),
				accepted("everything at its limit with " + c,
						JobRequest.of(c.repeat(128), longestPayload)
							.tenant(c.repeat(128))
							.key(longestKey)
							.header("h".repeat(128), c.repeat(8192 - 128))));
	}

	private static Stream<Case> spaces() {
		return Stream.of(refused("empty type", request(""), "must not be blank", "type name"),
				refused("blank type", request(" \t"), "must not be blank", "type name"),
				accepted("spaces around a type", request(" \t\nmail\r\f\u000B ")),
				accepted("spaces around a type of 128", request(" " + "t".repeat(128) + " ")),
				accepted("spaces inside a type", request("a b\u2003c\u2028d")),
				accepted("no-break spaces around a type", request("\u00A0mail\u202F")),
				accepted("zero-width spaces around a type", request("\u200Bmail\uFEFF")),
				refused("empty tenant", MAIL.tenant(""), "must not be blank", "tenant's name"),
				refused("space before a tenant", MAIL.tenant(" a"), "spaces around it", "spaces around it"),
				refused("space after a tenant", MAIL.tenant("a "), "spaces around it", "spaces around it"),
				refused("line break after a tenant", MAIL.tenant("a\n"), "spaces around it", "spaces around it"),
				accepted("spaces inside a tenant", MAIL.tenant("a b\u3000c")),
				accepted("no-break spaces around a tenant", MAIL.tenant("\u00A0a\u2007")),
				accepted("empty key and header", MAIL.key("").header("", "")),
				accepted("empty unique key", MAIL.uniqueKey("")),
				accepted("spaces around a key and a header", MAIL.key(" k\u2003").header(" h ", " v ")));
	}

	private static Stream<Case> controlCharacters() {
		return Stream.concat(Stream.of(0x01, 0x09, 0x0A, 0x1F, 0x7F, 0x80, 0x85, 0x9F).flatMap((code) -> {
			String text = "a" + Character.toString(code) + "b";
			String name = "U+%04X in ".formatted(code);
			return Stream.of(refused(name + "a type", request(text), "control characters", "control characters"),
					refused(name + "a tenant", MAIL.tenant(text), "control characters", "control characters"),
					accepted(name + "keys and headers", MAIL.key(text).uniqueKey(text).header(text, text)));
		}), Stream.of(accepted("the neighbours of control characters", request("a ~\u00A0b").tenant("a ~\u00A0b")),
				refused("U+0085 after a type", request("a\u0085"), "control characters", "control characters")));
	}

	private static Stream<Case> times() {
		Duration tooLong = MAX_DELAY.plus(MICROSECOND);
		return Stream.of(accepted("lowest priority", MAIL.priority(Integer.MIN_VALUE)),
				accepted("highest priority", MAIL.priority(Integer.MAX_VALUE)),
				accepted("longest delay", MAIL.delay(MAX_DELAY)),
				refused("longer delay", MAIL.delay(tooLong), "the limit is 365000", "365000 days"),
				accepted("negative delay", MAIL.delay(MAX_DELAY.negated())),
				accepted("earliest start", MAIL.runAt(EARLIEST)),
				refused("earlier start", MAIL.runAt(EARLIEST.minus(MICROSECOND)), "years 1 to 9999", "years 1 to 9999"),
				accepted("latest start", MAIL.runAt(LATEST)),
				refused("later start", MAIL.runAt(LATEST.plus(MICROSECOND)), "years 1 to 9999", "years 1 to 9999"),
				accepted("shortest period", MAIL.idempotencyKey("k", MICROSECOND)),
				refused("no period", MAIL.idempotencyKey("k", Duration.ZERO), "more than zero", "more than zero"),
				refused("negative period", MAIL.idempotencyKey("k", SECOND.negated()), "more than zero",
						"more than zero"),
				accepted("longest period", MAIL.idempotencyKey("k", MAX_DELAY)),
				refused("longer period", MAIL.idempotencyKey("k", tooLong), "the limit is 365000", "365000 days"),
				accepted("no quiet time", MAIL.debounce("k", Duration.ZERO, SECOND)),
				accepted("longest quiet time", MAIL.debounce("k", MAX_DELAY, MAX_DELAY)),
				refused("quiet time over maxWait", MAIL.debounce("k", SECOND.plus(MICROSECOND), SECOND), "shorter than",
						"shorter than"),
				refused("no maxWait", MAIL.debounce("k", Duration.ZERO, Duration.ZERO), "more than zero",
						"more than zero"),
				refused("longer maxWait", MAIL.debounce("k", SECOND, tooLong), "the limit is 365000", "365000 days"));
	}

	private static Stream<Case> links() {
		JobRequest mostParents = MAIL.dependsOn(LongStream.range(1, MAX_PARENTS).toArray()).afterEndOf(MAX_PARENTS);
		return Stream.of(
				accepted("most parents", mostParents), refused("one parent more",
						mostParents.afterEndOf(MAX_PARENTS + 1), "10001 parents", "over 10000 parents"),
				accepted("one parent of both kinds", MAIL.dependsOn(1).afterEndOf(1)),
				refused("unknown parent", MAIL.dependsOn(999_999), "parent job 999999 does not exist",
						"parent job 999999 does not exist"),
				refused("another tenant's parent", MAIL.tenant("a").afterEndOf(1), "does not exist for this tenant",
						"does not exist for this tenant"),
				refused("unknown group", MAIL.group(99), "group 99 does not exist", "group 99 does not exist"),
				refused("unique key and a parent", MAIL.uniqueKey("k").dependsOn(1), "a merge would drop",
						"a merge would drop"),
				refused("idempotency key and an unknown group", MAIL.idempotencyKey("k", SECOND).group(99),
						"group 99 does not exist", "group 99 does not exist"));
	}

	/**
	 * Where the two do not agree.
	 */
	private static Stream<Case> differences() {
		return Stream.of(
				// Only the application knows which settings it allows.
				new Case("setting that is not allowed", MAIL.setting("app.user", "u"), new Refused("allowed-settings"),
						new Accepted("mail")));
	}

	private static Stream<Case> bytesAndSpaces() {
		Accepted mail = new Accepted("mail");
		return Stream.of(accepted("key of 2048 bytes", MAIL.key(EMOJI.repeat(512))),
				accepted("unique key of 2048 bytes", MAIL.uniqueKey(EMOJI.repeat(512))),
				new Case("Unicode spaces around a type", request("\u2003mail\u3000"), mail, mail),
				refused("type of a Unicode space", request("\u2003"), "must not be blank", "type name"),
				new Case("separators around a type", request("\u001Cmail\u001F"), mail, mail),
				refused("Unicode space after a tenant", MAIL.tenant("a\u2003"), "spaces around it", "spaces around it"),
				new Case("delay far in the past", MAIL.delay(MAX_DELAY.plus(SECOND).negated()), mail, mail));
	}

	private static Case accepted(String name, JobRequest request) {
		Accepted accepted = new Accepted(request.getType().strip());
		return new Case(name, request, accepted, accepted);
	}

	private static Case refused(String name, JobRequest request, String byJava, String bySql) {
		return new Case(name, request, new Refused(byJava), new Refused(bySql));
	}

	@ParameterizedTest(name = "{0}")
	@MethodSource("cases")
	void jobTemplateStoresTheJobOrRefusesItAndTheTransactionGoesOn(Case given) {
		rolledBack(() -> {
			LongSupplier enqueue = () -> node.enqueue(given.request());
			if (given.java() instanceof Refused refused) {
				long before = node.enqueue("before");
				assertThatExceptionOfType(InvalidJobException.class).isThrownBy(enqueue::getAsLong)
					.withMessageContaining(refused.cause());
				node.enqueue("after");
				assertThat(node.jdbc()
					.queryForList("SELECT type FROM pgbroker.job WHERE id >= ? ORDER BY id", String.class, before))
					.containsExactly("before", "after");
			}
			else {
				assertStored(enqueue.getAsLong(), given.request(), (Accepted) given.java());
			}
		});
	}

	@ParameterizedTest(name = "{0}")
	@MethodSource("cases")
	void sqlFunctionStoresTheJobOrRefusesIt(Case given) {
		rolledBack(() -> {
			if (given.sql() instanceof Refused refused) {
				assertThatThrownBy(() -> enqueueInSql(given.request())).rootCause()
					.hasMessageContaining(refused.cause())
					.isInstanceOfSatisfying(PSQLException.class, (ex) -> assertThat(ex.getSQLState())
						.isEqualTo(PSQLState.INVALID_PARAMETER_VALUE.getState()));
			}
			else {
				assertStored(enqueueInSql(given.request()), given.request(), (Accepted) given.sql());
			}
		});
	}

	@Test
	void longestNamesAndKeyFitIntoEveryIndexOnTheJobsWay() throws Exception {
		// Random, since PostgreSQL compresses an index entry that repeats itself.
		Random random = new Random(1);
		Function<Integer, String> text = (length) -> new String(random.ints(length, 0x20000, 0x2A6D0).toArray(), 0,
				length);
		String type = text.apply(128);
		String key = text.apply(384);
		JobRequest request = request(type).tenant(text.apply(128)).key(key);
		try (TestCluster own = new TestCluster()) {
			TestNode worker = own.node(LimitedByKey.class).with("longest.type=" + type).start();
			Stream.of(request, request.uniqueKey(key), request.idempotencyKey(key, SECOND))
				.map(worker::enqueue)
				.toList()
				.forEach((id) -> worker.awaitState(id, JobState.SUCCEEDED));
		}
	}

	private static void rolledBack(Runnable work) {
		node.transactions().executeWithoutResult((status) -> {
			work.run();
			status.setRollbackOnly();
		});
	}

	private static void assertStored(long id, JobRequest request, Accepted accepted) {
		Job job = node.job(id);
		assertThat(job).extracting(Job::type, Job::tenant, Job::key, Job::priority, Job::headers)
			.containsExactly(accepted.type(), request.getTenant(), request.getKey(), request.getPriority(),
					request.getHeaders());
		assertThat(job.payload().text()).isEqualTo(JsonMapper.shared().writeValueAsString(request.getPayload()));
	}

	private static long enqueueInSql(JobRequest request) {
		Map<String, Object> arguments = new LinkedHashMap<>();
		arguments.put("type => ?", request.getType());
		arguments.put("payload => ?::json", JsonMapper.shared().writeValueAsString(request.getPayload()));
		arguments.put("priority => ?", request.getPriority());
		arguments.put("key => ?", request.getKey());
		arguments.put("tenant => ?", request.getTenant());
		arguments.put("headers => ?::jsonb", JsonMapper.shared().writeValueAsString(request.getHeaders()));
		arguments.put("depends_on => ?", request.getDependsOn().toArray(Long[]::new));
		arguments.put("after_end_of => ?", request.getAfterEndOf().toArray(Long[]::new));
		arguments.put("group_id => ?::bigint", request.getGroup());
		if (request.getRunAt() != null) {
			arguments.put("run_at => ?", request.getRunAt().atOffset(ZoneOffset.UTC));
		}
		else {
			arguments.put("delay => ?::interval", interval(request.getDelay()));
		}
		Uniqueness unique = request.getUniqueness();
		if (unique != null) {
			arguments.putAll(switch (unique.kind()) {
				case UNIQUE -> Map.of("unique_key => ?", unique.key());
				case DEBOUNCE ->
					Map.of("debounce_key => ?", unique.key(), "max_wait => ?::interval", interval(unique.period()));
				case IDEMPOTENT -> Map.of("idempotency_key => ?", unique.key(), "idempotency_period => ?::interval",
						interval(unique.period()));
			});
		}
		return node.jdbc()
			.queryForObject("SELECT pgbroker.enqueue(" + String.join(", ", arguments.keySet()) + ")", Long.class,
					arguments.values().toArray());
	}

	private static String interval(Duration duration) {
		return "%s days %s microseconds".formatted(duration.toDays(),
				duration.minusDays(duration.toDays()).toNanos() / 1_000);
	}

	record Case(String name, JobRequest request, Verdict java, Verdict sql) {

		@Override
		public String toString() {
			return this.name;
		}

	}

	sealed interface Verdict {

	}

	/**
	 * The job is stored as it was asked for, under this type name.
	 */
	record Accepted(String type) implements Verdict {
	}

	/**
	 * The error's message has this in it.
	 */
	record Refused(String cause) implements Verdict {
	}

	static class LimitedByKey {

		@JobHandler(value = "${longest.type}", maxConcurrencyPerKey = 1, rateLimitPerKey = "100/s")
		void run(JobContext job) {
		}

	}

}
