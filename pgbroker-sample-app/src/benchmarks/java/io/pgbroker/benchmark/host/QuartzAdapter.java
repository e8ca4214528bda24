package io.pgbroker.benchmark.host;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.stream.Collectors;

import javax.sql.DataSource;

import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.SimpleScheduleBuilder;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.impl.jdbcjobstore.JobStoreTX;
import org.quartz.impl.jdbcjobstore.PostgreSQLDelegate;
import org.quartz.utils.ConnectionProvider;
import org.quartz.utils.DBConnectionManager;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Quartz, clustered, acquiring triggers in batches. Each job is a trigger of one durable
 * Quartz job, which saves it a row.
 */
public class QuartzAdapter extends Peer implements AutoCloseable {

	private static final String NAME = "benchmark";

	private static final String PAYLOAD = "payload";

	private final JobDetail detail = JobBuilder.newJob(Job.class).withIdentity(Payload.TYPE).storeDurably().build();

	private final Scheduler scheduler;

	QuartzAdapter(DataSource dataSource, JdbcTemplate jdbc, Setup setup, Work work)
			throws IOException, SchedulerException {
		jdbc.execute(new ClassPathResource("tables_postgres.sql", JobStoreTX.class)
			.getContentAsString(StandardCharsets.UTF_8));
		DBConnectionManager.getInstance().addConnectionProvider(NAME, new Connections(dataSource));
		Job job = (context) -> work
			.handle(JsonMapper.shared().readValue(context.getMergedJobDataMap().getString(PAYLOAD), Payload.class));
		this.scheduler = new StdSchedulerFactory(settings(Integer.toString(setup.peerWorkers()))).getScheduler();
		this.scheduler.setJobFactory((bundle, scheduler) -> job);
	}

	private static Properties settings(String workers) {
		Properties settings = new Properties();
		settings.setProperty("org.quartz.scheduler.batchTriggerAcquisitionMaxCount", workers);
		settings.setProperty("org.quartz.threadPool.threadCount", workers);
		settings.setProperty("org.quartz.jobStore.class", JobStoreTX.class.getName());
		settings.setProperty("org.quartz.jobStore.driverDelegateClass", PostgreSQLDelegate.class.getName());
		settings.setProperty("org.quartz.jobStore.dataSource", NAME);
		settings.setProperty("org.quartz.jobStore.isClustered", "true");
		settings.setProperty("org.quartz.jobStore.acquireTriggersWithinLock", "true");
		settings.setProperty("org.quartz.jobStore.useProperties", "true");
		return settings;
	}

	@Override
	public void enqueueAll(List<Payload> payloads) throws SchedulerException {
		this.scheduler.scheduleJob(this.detail, payloads.stream().map(this::trigger).collect(Collectors.toSet()), true);
	}

	private Trigger trigger(Payload payload) {
		return TriggerBuilder.newTrigger()
			.withIdentity(Integer.toString(payload.number()))
			.usingJobData(PAYLOAD, JsonMapper.shared().writeValueAsString(payload))
			.withSchedule(SimpleScheduleBuilder.simpleSchedule().withMisfireHandlingInstructionIgnoreMisfires())
			.build();
	}

	@Override
	public void startWorkers() throws SchedulerException {
		this.scheduler.start();
	}

	@Override
	public void close() throws SchedulerException {
		this.scheduler.shutdown(true);
	}

	private record Connections(DataSource dataSource) implements ConnectionProvider {

		@Override
		public Connection getConnection() throws SQLException {
			return this.dataSource.getConnection();
		}

		@Override
		public void initialize() {
		}

		@Override
		public void shutdown() {
		}

	}

}
