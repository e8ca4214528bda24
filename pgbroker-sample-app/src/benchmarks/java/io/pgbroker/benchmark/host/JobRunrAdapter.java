package io.pgbroker.benchmark.host;

import java.util.List;

import javax.sql.DataSource;

import org.jobrunr.jobs.lambdas.JobRequest;
import org.jobrunr.jobs.lambdas.JobRequestHandler;
import org.jobrunr.jobs.mappers.JobMapper;
import org.jobrunr.scheduling.JobRequestScheduler;
import org.jobrunr.server.BackgroundJobServer;
import org.jobrunr.server.BackgroundJobServerConfiguration;
import org.jobrunr.server.JobActivator;
import org.jobrunr.storage.StorageProvider;
import org.jobrunr.storage.sql.postgres.PostgresStorageProvider;
import org.jobrunr.utils.mapper.JsonMapper;
import org.jobrunr.utils.mapper.jackson3.Jackson3JsonMapper;

/**
 * JobRunr, at the shortest poll interval that it allows.
 */
public class JobRunrAdapter extends Peer implements AutoCloseable {

	private final StorageProvider storage;

	private final JobRequestScheduler scheduler;

	private final BackgroundJobServer server;

	JobRunrAdapter(DataSource dataSource, Setup setup, Work work) {
		JsonMapper json = new Jackson3JsonMapper();
		Handler handler = new Handler(work);
		JobActivator activator = new JobActivator() {

			@Override
			public <T> T activateJob(Class<T> type) {
				return type.cast(handler);
			}

		};
		this.storage = new PostgresStorageProvider(dataSource);
		this.storage.setJobMapper(new JobMapper(json));
		this.scheduler = new JobRequestScheduler(this.storage);
		this.server = new BackgroundJobServer(this.storage, json, activator,
				BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration()
					.andWorkerCount(setup.peerWorkers())
					.andPollIntervalInSeconds(5));
	}

	@Override
	public void enqueueAll(List<Payload> payloads) {
		this.scheduler.enqueue(payloads.stream().map(Request::new));
	}

	@Override
	public void startWorkers() {
		this.server.start();
	}

	@Override
	public void close() {
		this.server.stop();
		this.storage.close();
	}

	public record Request(Payload payload) implements JobRequest {

		@Override
		public Class<Handler> getJobRequestHandler() {
			return Handler.class;
		}

	}

	public static final class Handler implements JobRequestHandler<Request> {

		private final Work work;

		Handler(Work work) {
			this.work = work;
		}

		@Override
		public void run(Request request) {
			this.work.handle(request.payload());
		}

	}

}
