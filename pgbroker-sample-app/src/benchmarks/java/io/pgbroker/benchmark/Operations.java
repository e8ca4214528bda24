package io.pgbroker.benchmark;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobRequest;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.ScheduleRequest;

import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.Assert;

/**
 * The workload that times health, metrics and each page of the dashboard over HTTP, with
 * few jobs stored and with many. The application runs in the driver's process, with its
 * workers stopped.
 */
final class Operations {

	static final int FEW = 5_000;

	/**
	 * The last digit of a scheduled job's number.
	 */
	static final int SCHEDULED = 8;

	private static final List<String> PATHS = List.of("/actuator/health/pgbroker", "/actuator/metrics/pgbroker.jobs",
			"/pgbroker", "/pgbroker/jobs", "/pgbroker/jobs?state=failed", "/pgbroker/jobs?state=ready",
			"/pgbroker/jobs?state=scheduled", "/pgbroker/jobs?state=succeeded&type=type3", "/pgbroker/jobs/6",
			"/pgbroker/jobs?retrying=true", "/pgbroker/jobs?state=failed&type=type3&cause=Error&rootCause=Error",
			"/pgbroker/jobs?group=0", "/pgbroker/jobs?schedule=nightly", "/pgbroker/jobs/6/timeline",
			"/pgbroker/jobs/6/data", "/pgbroker/type?name=type3", "/pgbroker/queue?name=default", "/actuator/pgbroker",
			"/pgbroker/groups", "/pgbroker/schedules", "/pgbroker/nodes", "/pgbroker/outbox");

	private static final int REQUESTS = 31;

	/**
	 * Of ten jobs, six have succeeded, two are ready, one waits to retry and one has
	 * failed. One of the ready ones is in a group, and the other came from a schedule.
	 */
	private static final String FILL = """
			WITH given AS (
			    SELECT nextval('pgbroker.job_id') AS id, 'type' || n / 10 % 20 AS type, n % 10 AS kind, 'key' || n AS key,
			           now() + CASE WHEN n % 10 = 8 THEN interval '1 day' ELSE '0' END AS at, convert_to(repeat('x', 90), 'UTF8') AS payload
			    FROM generate_series(?, ?) n
			), live AS (
			    INSERT INTO pgbroker.job (id, enqueued_at, scheduled_for, run_at, priority, type, payload, key, attempt, cause, root_cause)
			    SELECT id, now(), at, at, 0, type, payload, key, (kind >= 8)::integer, cause, cause
			    FROM given, LATERAL (SELECT CASE WHEN kind >= 8 THEN 'Error' END AS cause) error WHERE kind >= 6
			), its_group AS (INSERT INTO pgbroker.job_group (id, name) VALUES (0, 'import') ON CONFLICT DO NOTHING
			), members AS (INSERT INTO pgbroker.group_member SELECT id, 0 FROM given WHERE kind = 6
			), firings AS (INSERT INTO pgbroker.firing SELECT to_timestamp(id), id, 'nightly' FROM given WHERE kind = 7
			), ready AS (INSERT INTO pgbroker.ready SELECT at, id, -1, 0, type FROM given WHERE kind IN (6, 7)
			), scheduled AS (INSERT INTO pgbroker.scheduled SELECT at, id, -1, 0, type FROM given WHERE kind = 8
			), failed AS (INSERT INTO pgbroker.failed SELECT id, at, '', type, 'Error' FROM given WHERE kind = 9)
			INSERT INTO pgbroker.history SELECT id, at, at, at, 0, 1, 0, false, type, payload, key FROM given WHERE kind < 6""";

	private Operations() {
	}

	static Map<Figure, Double> pages(Trial trial) throws Exception {
		try (ConfigurableApplicationContext application = start(trial)) {
			// Without a worker, only a pause makes the queue known.
			application.getBean(JobAdmin.class).pauseQueue("default");
			application.getBean(JobSchedules.class)
				.create(ScheduleRequest.cron("nightly", "@daily", JobRequest.of("type3", "")).zone("UTC"));
			Map<String, Double> few = fillAndTime(trial, application, 1, FEW);
			Map<String, Double> times = fillAndTime(trial, application, FEW + 1, many(trial));
			PATHS.forEach((path) -> System.out.printf(Locale.ROOT, "    %-70s %6.2f ms, and %6.2f ms with many%n", path,
					few.get(path), times.get(path)));
			String worst = PATHS.stream()
				.max(Comparator.comparing((path) -> times.getOrDefault(path, 0.0) / few.getOrDefault(path, 0.0)))
				.orElseThrow();
			return Map.of(Figure.PAGE_WITH_FEW, Objects.requireNonNull(few.get(worst)), Figure.PAGE_WITH_MANY,
					Objects.requireNonNull(times.get(worst)));
		}
	}

	static ConfigurableApplicationContext start(Trial trial) {
		return new SpringApplicationBuilder(Application.class)
			.properties("spring.config.name=benchmark", "spring.datasource.url=jdbc:" + trial.database().url(),
					"server.port=0", "server.address=127.0.0.1", "pgbroker.worker.auto-startup=false",
					"pgbroker.dashboard.enabled=true", "pgbroker.dashboard.anonymous=read",
					"management.endpoints.web.exposure.include=health,metrics,pgbroker",
					"management.endpoint.health.show-details=always")
			.run();
	}

	static int many(Trial trial) {
		return Math.max(trial.scaled(5_000_000) / 10, 1_000) * 10;
	}

	/**
	 * Store the jobs of these numbers, each with a key of its own.
	 */
	static void fill(Trial trial, int first, int last) {
		trial.database().update(FILL, first, last);
		trial.database().settle();
	}

	static HttpRequest request(ConfigurableApplicationContext application, String path) {
		String port = application.getEnvironment().getProperty("local.server.port");
		return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path)).build();
	}

	private static Map<String, Double> fillAndTime(Trial trial, ConfigurableApplicationContext application, int first,
			int total) throws Exception {
		fill(trial, first, total);
		for (int waits = 0; application.getBean(JobAdmin.class).counts().total(JobState.FAILED) != total
				/ 10; waits++) {
			Assert.state(waits < 3_000, "The jobs were not counted");
			Thread.sleep(100);
		}
		HttpClient client = HttpClient.newHttpClient();
		Map<String, Double> medians = new HashMap<>();
		for (String path : PATHS) {
			HttpRequest request = request(application, path);
			// The gauges share one reading for a second, which must not hide its cost.
			boolean cached = path.contains("metrics");
			double[] millis = new double[cached ? 3 : REQUESTS];
			for (int i = 0; i < millis.length; i++) {
				Thread.sleep(cached ? 1_050 : 0);
				long start = System.nanoTime();
				int status = client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
				millis[i] = (System.nanoTime() - start) / 1e6;
				Assert.state(status == 200, () -> path + " answered " + status);
			}
			Arrays.sort(millis);
			medians.put(path, millis[millis.length / 2]);
		}
		return medians;
	}

	@EnableAutoConfiguration
	static class Application {

	}

}
