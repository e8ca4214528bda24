package io.pgbroker.internal.schema;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.Job;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobContext;
import io.pgbroker.JobError;
import io.pgbroker.JobGroups;
import io.pgbroker.JobHandler;
import io.pgbroker.JobLimits;
import io.pgbroker.JobRequest;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.JobTemplate;
import io.pgbroker.JobTenants;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.OutboxTemplate;
import io.pgbroker.RetryAfterException;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.ScheduledJob;
import io.pgbroker.autoconfigure.PgBrokerAutoConfiguration;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.awaitility.Awaitility;

import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;

import static org.awaitility.Awaitility.await;

/**
 * An application that leaves unfinished work of every kind. {@link ReleasedJarChecks}
 * compiles this file by itself against the released jar, so it may use only that jar's
 * public API. As a worker it writes, says so, and waits to be killed. As a producer-only
 * node it enqueues in every way once it gets a line of input.
 */
final class Version1Application {

	static final String LARGE = "Größe ".repeat(400);

	private static final Duration DAY = Duration.ofDays(1);

	private final ApplicationContext context;

	private final JobTemplate jobs;

	private final Map<String, Long> ids = new LinkedHashMap<>();

	private Version1Application(ApplicationContext context) {
		this.context = context;
		this.jobs = context.getBean(JobTemplate.class);
	}

	public static void main(String[] args) throws IOException {
		Thread.currentThread().setUncaughtExceptionHandler((thread, ex) -> {
			System.out.println("=== failed " + ex + " at " + Arrays.toString(ex.getStackTrace()));
			Runtime.getRuntime().halt(1);
		});
		Awaitility.doNotCatchUncaughtExceptionsByDefault();
		Awaitility.setDefaultTimeout(Duration.ofSeconds(30));
		Awaitility.pollInSameThread();
		ApplicationContext context = new SpringApplicationBuilder(Starter.class, Handlers.class)
			.properties("version-1=true")
			.web(WebApplicationType.NONE)
			.run(args);
		Version1Application application = new Version1Application(context);
		boolean isWorker = context.getEnvironment().getProperty("pgbroker.worker.enabled", Boolean.class, true);
		if (isWorker) {
			context.getBean(JobTenants.class).callAsOperator(application::write);
		}
		System.out.println("=== ready");
		if (new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).readLine() != null) {
			application.produce();
		}
		Runtime.getRuntime().halt(0);
	}

	/**
	 * Return what must read the same after an upgrade.
	 */
	static String describe(Job job) {
		return Arrays
			.asList(job.type(), job.state(), job.attempt(), job.priority(), job.key(), job.headers(),
					Arrays.hashCode(job.payload().bytes()), job.errors().stream().map(JobError::message).toList(),
					job.tenant())
			.toString();
	}

	static JobRequest request(String type, String text) {
		return JobRequest.of(type, new Note(text));
	}

	private boolean write() {
		writeJobs();
		writeWorkflows();
		writeLimits();
		writeSchedules();
		writeMessages();
		JdbcTemplate jdbc = this.context.getBean(JdbcTemplate.class);
		this.ids.forEach((name, id) -> jdbc.update("INSERT INTO written VALUES (?, ?, ?)", name, id,
				this.jobs.find(id).map(Version1Application::describe).orElse(null)));
		await().until(() -> !this.context.getBean(JobAdmin.class).activity().isEmpty());
		jdbc.update("INSERT INTO written VALUES ('due soon', ?)",
				this.jobs.enqueue(request("new", "due soon").delay(Duration.ofSeconds(2))).id());
		return true;
	}

	private void writeJobs() {
		add("succeeded", request("echo", "done").priority(3).key("k").header("trace", "1"), JobState.SUCCEEDED);
		add("succeeded, large", request("echo", LARGE), JobState.SUCCEEDED);
		add("ready", request("new", "ready").priority(-2).key("k").header("trace", "2"), JobState.READY);
		add("ready, large", request("new", LARGE), JobState.READY);
		add("ready, of a tenant", request("new", "theirs").tenant("acme"), JobState.READY);
		add("scheduled", request("echo", "tomorrow").delay(DAY), JobState.SCHEDULED);
		add("failed", request("echo", "fail"), JobState.FAILED);
		add("retrying", request("patient", "fail"), JobState.SCHEDULED);
		long running = add("running", request("echo", "hang").tenant("acme"), JobState.RUNNING);
		await().until(() -> this.context.getBean(JobAdmin.class).inspect(running).orElseThrow().progress() != null);
		add("running, in an exclusive queue", request("solo", "hang"), JobState.RUNNING);
		long cancelled = this.jobs.enqueue(request("new", "cancelled")).id();
		this.jobs.cancel(cancelled);
		this.ids.put("cancelled", cancelled);
	}

	private void writeWorkflows() {
		long parent = add("parent", request("echo", "hang"), JobState.RUNNING);
		add("child", request("echo", "child").dependsOn(this.ids.get("succeeded"), parent), JobState.BLOCKED);
		add("after any end", request("echo", "after").afterEndOf(parent), JobState.BLOCKED);
		add("child of failed", request("echo", "child").dependsOn(this.ids.get("failed")), JobState.BLOCKED);
		add("unique", request("echo", "unique").uniqueKey("u").delay(DAY), JobState.SCHEDULED);
		add("debounced", request("echo", "debounced").debounce("d", DAY, DAY), JobState.SCHEDULED);
		add("idempotent", request("echo", "once").idempotencyKey("i", DAY), JobState.SUCCEEDED);

		JobGroups groups = this.context.getBean(JobGroups.class);
		long sealed = groups.open("sealed", request("callback", "success").priority(1),
				request("callback", "completion"));
		add("member, succeeded", request("echo", "member").group(sealed), JobState.SUCCEEDED);
		add("member, ready", request("new", "member").group(sealed), JobState.READY);
		groups.seal(sealed);
		long open = groups.open("open", null, null);
		add("member of open", request("echo", "member").group(open), JobState.SUCCEEDED);
		this.ids.put("sealed group", sealed);
		this.ids.put("open group", open);
	}

	private void writeLimits() {
		add("ordered 1", request("ordered", "hang").key("a"), JobState.RUNNING);
		add("ordered 2", request("ordered", "2").key("a"), JobState.BLOCKED);
		add("ordered 3", request("ordered", "3").key("a").priority(9), JobState.BLOCKED);
		add("stuck", request("ordered", "fail").key("b"), JobState.FAILED);
		add("behind stuck", request("ordered", "behind").key("b"), JobState.BLOCKED);
		add("within concurrency", request("single", "hang"), JobState.RUNNING);
		add("over concurrency", request("single", "next"), JobState.READY);
		add("within rate", request("daily", "first").key("a"), JobState.SUCCEEDED);
		add("over rate", request("daily", "second").key("a"), JobState.BLOCKED);
		add("holds its key", request("holding", "hold").key("a"), JobState.SCHEDULED);
		add("held", request("holding", "held").key("a"), JobState.BLOCKED);

		JobAdmin admin = this.context.getBean(JobAdmin.class);
		admin.setLimits("overridden", JobLimits.NONE.rateLimit(1, DAY));
		add("within override", request("overridden", "first"), JobState.SUCCEEDED);
		add("over override", request("overridden", "second"), JobState.READY);
		admin.pauseType("paused");
		admin.pauseQueue("quiet");
		admin.pauseTenant("sleeper");
		add("paused type", request("paused", "type"), JobState.READY);
		add("paused queue", request("quiet", "queue"), JobState.READY);
		add("paused tenant", request("echo", "tenant").tenant("sleeper"), JobState.READY);
	}

	private void writeSchedules() {
		JobSchedules schedules = this.context.getBean(JobSchedules.class);
		schedules.create(ScheduleRequest.fixedRate("often", Duration.ofSeconds(1), request("callback", "often")));
		schedules
			.create(ScheduleRequest.cron("paused", "0 0 9 1 1 *", request("echo", "new year")).zone("Europe/Zurich"));
		schedules.pause("paused");
		this.context.getBean(JobTenants.class)
			.callAs("acme", () -> schedules.create(ScheduleRequest.fixedRate("theirs", DAY, request("echo", "daily"))));
		await().until(() -> schedules.find("often").orElseThrow().lastFiring() != null);
	}

	private void writeMessages() {
		OutboxTemplate outbox = this.context.getBean(OutboxTemplate.class);
		OutboxAdmin admin = this.context.getBean(OutboxAdmin.class);
		String topic = this.context.getEnvironment().getRequiredProperty("topic");
		outbox.send(topic, "published", "once");
		outbox.send(topic, "parked", LARGE);
		outbox.send(topic, "parked", "behind");
		await().until(() -> admin.status().pending() == 0 && admin.parked().size() == 1);
		outbox.send(topic, "in doubt", "first");
		await().until(() -> FreezingRelay.FROZEN.hasQueuedThreads());
		outbox.send(topic, "in doubt", "second");
		outbox.send(topic, "pending", "with a header", Map.of("trace", "3"));
	}

	private long add(String name, JobRequest request, JobState state) {
		long id = this.jobs.enqueue(request).id();
		await(name).until(() -> this.jobs.find(id).orElseThrow(), (job) -> job.state() == state
				&& (state != JobState.SCHEDULED || job.runAt().isAfter(job.enqueuedAt())));
		this.ids.put(name, id);
		return id;
	}

	private void produce() {
		JobGroups groups = this.context.getBean(JobGroups.class);
		JobRequest plain = request("echo", "late");
		List<Supplier<EnqueuedJob>> ways = List.of(() -> this.jobs.enqueue(plain),
				() -> this.jobs.enqueue(plain.delay(Duration.ofMillis(100))),
				() -> this.jobs.enqueueAll(List.of(plain, plain)).get(1),
				() -> this.jobs.enqueue(plain.uniqueKey("late")),
				() -> this.jobs.enqueue(plain.idempotencyKey("late", DAY)),
				() -> this.jobs.enqueue(plain.afterEndOf(this.jobs.enqueue(plain).id())),
				() -> this.jobs.enqueue(plain.group(groups.open("late", null, null))));
		for (Supplier<EnqueuedJob> way : ways) {
			try {
				System.out.println("=== enqueued " + way.get().id());
			}
			catch (RuntimeException ex) {
				System.out.println("=== refused " + ex);
			}
		}
	}

	record Note(String text) {
	}

	@ImportAutoConfiguration({ PgBrokerAutoConfiguration.class, DataSourceAutoConfiguration.class,
			DataSourceTransactionManagerAutoConfiguration.class, JdbcTemplateAutoConfiguration.class,
			JacksonAutoConfiguration.class, KafkaAutoConfiguration.class })
	static class Starter {

	}

	/**
	 * Under version 1 they hang or fail if their note says so. After the upgrade they all
	 * succeed.
	 */
	static class Handlers {

		private final boolean isVersion1;

		Handlers(Environment environment) {
			this.isVersion1 = environment.containsProperty("version-1");
		}

		@JobHandler(value = "echo", maxAttempts = 1)
		public String echo(Note note, JobContext job) throws InterruptedException {
			if (note.text().equals("hang")) {
				String step = job.step("first", String.class, () -> this.isVersion1 ? "step of version 1" : "repeated");
				job.progress(1, 2, "half");
				if (this.isVersion1) {
					new CountDownLatch(1).await();
				}
				return step;
			}
			if (this.isVersion1 && note.text().equals("fail")) {
				throw new IllegalStateException("Out of stock");
			}
			if (this.isVersion1 && note.text().equals("hold")) {
				throw RetryAfterException.holdingKey(DAY);
			}
			StringBuilder result = new StringBuilder(note.text());
			job.parents()
				.stream()
				.sorted()
				.forEach((id) -> result.append(", ").append(job.resultOf(id, String.class).orElse("nothing")));
			return result.toString();
		}

		@JobHandler(value = "patient", backoff = "1d", maxBackoff = "1d")
		public String patient(Note note, JobContext job) throws InterruptedException {
			return echo(note, job);
		}

		@JobHandler(value = "ordered", ordered = true, maxAttempts = 1)
		public String ordered(Note note, JobContext job) throws InterruptedException {
			return echo(note, job);
		}

		@JobHandler(value = "single", maxConcurrency = 1)
		public String single(Note note, JobContext job) throws InterruptedException {
			return echo(note, job);
		}

		@JobHandler(value = "daily", rateLimitPerKey = "1/day")
		public void daily(Note note) {
		}

		@JobHandler("holding")
		public String holding(Note note, JobContext job) throws InterruptedException {
			return echo(note, job);
		}

		@JobHandler("overridden")
		public void overridden(Note note) {
		}

		@JobHandler("paused")
		public void paused(Note note) {
		}

		@JobHandler(value = "quiet", queue = "quiet")
		public void quiet(Note note) {
		}

		@JobHandler(value = "solo", queue = "solo")
		public String solo(Note note, JobContext job) throws InterruptedException {
			return echo(note, job);
		}

		@ScheduledJob(name = "declared", fixedRate = "1d")
		public void declared() {
		}

	}

	/**
	 * Stops the relay for good in the middle of a batch.
	 */
	public static final class FreezingRelay implements ProducerInterceptor<byte[], byte[]> {

		static final Semaphore FROZEN = new Semaphore(0);

		@Override
		public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
			if (Arrays.equals(record.key(), "in doubt".getBytes(StandardCharsets.UTF_8))) {
				FROZEN.acquireUninterruptibly();
			}
			return record;
		}

		@Override
		public void configure(Map<String, ?> settings) {
		}

		@Override
		public void close() {
		}

	}

}
