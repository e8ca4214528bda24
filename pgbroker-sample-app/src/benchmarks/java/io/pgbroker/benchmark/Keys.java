package io.pgbroker.benchmark;

import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.Map;

import io.pgbroker.JobTemplate;
import io.pgbroker.KeyedJobs;

import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.Assert;

/**
 * The workload that reaches single jobs by their keys, with few jobs stored and with
 * many. It has the application and the jobs of {@link Operations}.
 */
final class Keys {

	private static final int SAMPLES = 100;

	private static final int PASSES = 3;

	// The first calls on a connection still prepare their statements.
	private static final int DISCARDED = 20;

	private final Trial trial;

	private final ConfigurableApplicationContext application;

	private final HttpClient client = HttpClient.newHttpClient();

	private final Map<Figure, Double> figures = new HashMap<>();

	/**
	 * The numbers of the jobs that were stored last.
	 */
	private int first;

	private int last;

	private Keys(Trial trial, ConfigurableApplicationContext application) {
		this.trial = trial;
		this.application = application;
	}

	static Map<Figure, Double> amongFewAndMany(Trial trial) throws Exception {
		try (ConfigurableApplicationContext application = Operations.start(trial)) {
			Keys keys = new Keys(trial, application);
			keys.fill(Operations.FEW);
			keys.timeAll(Figure.FIND_AMONG_FEW, Figure.SEARCH_AMONG_FEW, Figure.SIGNAL_AMONG_FEW,
					Figure.CANCEL_AMONG_FEW);
			keys.fill(Operations.many(trial));
			keys.timeAll(Figure.FIND_AMONG_MANY, Figure.SEARCH_AMONG_MANY, Figure.SIGNAL_AMONG_MANY,
					Figure.CANCEL_AMONG_MANY);
			return keys.figures;
		}
	}

	private void fill(int total) {
		this.first = this.last + 1;
		this.last = total;
		Operations.fill(this.trial, this.first, this.last);
	}

	private void timeAll(Figure find, Figure search, Figure signal, Figure cancel) throws Exception {
		// Only the last pass counts. The others keep the few from being timed on colder
		// code.
		for (int pass = 0; pass < PASSES; pass++) {
			time(find, 0, (number) -> withKey(number).find().size() == 1);
			time(search, 1, this::search);
			time(signal, 2, (number) -> withKey(number).signal("go", number) == 1);
		}
		time(cancel, 3, (number) -> withKey(number).cancel() == 1);
	}

	/**
	 * Time a call on scheduled jobs from all over the table. Each kind of call has an
	 * offset of its own, and so its own jobs.
	 */
	private void time(Figure figure, int offset, Call call) throws Exception {
		int step = (this.last - this.first + 1) / 10 / (DISCARDED + SAMPLES);
		Samples samples = new Samples();
		for (int i = 0; i < DISCARDED + SAMPLES; i++) {
			int number = this.first - 1 + 10 * (i * step + offset) + Operations.SCHEDULED;
			long start = System.nanoTime();
			boolean reached = call.reaches(number);
			long nanos = System.nanoTime() - start;
			Assert.state(reached, () -> figure.title() + " did not reach the job of key" + number);
			if (i >= DISCARDED) {
				samples.add(nanos / 1e6);
			}
		}
		this.figures.put(figure, samples.median());
	}

	private KeyedJobs withKey(int number) {
		return this.application.getBean(JobTemplate.class).withKey("type" + number / 10 % 20, "key" + number);
	}

	private boolean search(int number) throws Exception {
		HttpResponse<String> page = this.client.send(
				Operations.request(this.application, "/pgbroker/jobs?key=key" + number),
				HttpResponse.BodyHandlers.ofString());
		return page.statusCode() == 200 && page.body().matches("(?s).*/jobs/\\d+\".*");
	}

	private interface Call {

		boolean reaches(int number) throws Exception;

	}

}
