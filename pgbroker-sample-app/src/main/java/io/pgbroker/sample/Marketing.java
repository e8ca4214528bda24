package io.pgbroker.sample;

import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

import io.pgbroker.JobContext;
import io.pgbroker.JobGroups;
import io.pgbroker.JobHandler;
import io.pgbroker.JobKey;
import io.pgbroker.JobRequest;
import io.pgbroker.JobTemplate;
import io.pgbroker.JobType;
import io.pgbroker.ScheduledJob;

import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/**
 * Keeps the dashboard lively: a newsletter in a group of which a mail sometimes bounces,
 * and a slow job that reports its progress.
 */
@Component
@ConditionalOnBooleanProperty(name = "shop.marketing", matchIfMissing = true)
class Marketing {

	private static final int PRODUCTS = 120;

	private final JobTemplate jobs;

	private final JobGroups groups;

	Marketing(JobTemplate jobs, JobGroups groups) {
		this.jobs = jobs;
		this.groups = groups;
	}

	@ScheduledJob(name = "newsletter", fixedRate = "40s")
	@Transactional
	public void newsletter(JobContext context) {
		long group = this.groups.open("Newsletter " + context.id(), null, null);
		int readers = ThreadLocalRandom.current().nextInt(300, 900);
		this.jobs.enqueueAll(IntStream.range(0, readers)
			.mapToObj((reader) -> JobRequest.of(new Mail("reader" + reader + "@example.com")).group(group))
			.toList());
		this.groups.seal(group);
	}

	@JobHandler(queue = "mail", rateLimit = "25/s", maxAttempts = 1)
	public void send(Mail mail) throws IOException {
		if (ThreadLocalRandom.current().nextInt(400) == 0) {
			throw new IOException("The mailbox of " + mail.to() + " is full");
		}
	}

	@ScheduledJob(name = "catalog.reindex", cron = "0 * * * * *", zone = "UTC")
	public void reindex(JobContext context) throws InterruptedException {
		for (int done = 0; done < PRODUCTS; done++) {
			context.progress(done, PRODUCTS, "Indexing products");
			Thread.sleep(100);
		}
	}

	@JobType("mail.send")
	record Mail(@JobKey String to) {
	}

}
