package io.pgbroker.benchmark.host;

import java.time.Instant;
import java.util.List;

import javax.sql.DataSource;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.serializer.Serializer;
import com.github.kagkarlsson.scheduler.task.Task;
import com.github.kagkarlsson.scheduler.task.TaskInstance;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.util.Assert;

/**
 * db-scheduler, tuned for throughput. A single job goes through {@code scheduleBatch}
 * too, which saves the query that {@code scheduleIfNotExists} runs first.
 */
public class DbSchedulerAdapter extends Peer implements AutoCloseable {

	// The jar has no DDL. Priorities are off, so their index would only slow it down.
	private static final String SCHEMA = """
			create table if not exists scheduled_tasks (
			    task_name            text,
			    task_instance        text,
			    task_data            bytea,
			    execution_time       timestamptz not null,
			    picked               boolean not null,
			    picked_by            text,
			    last_success         timestamptz,
			    last_failure         timestamptz,
			    consecutive_failures integer,
			    last_heartbeat       timestamptz,
			    version              bigint not null,
			    priority             smallint,
			    primary key (task_name, task_instance)
			);
			create index if not exists by_execution_time on scheduled_tasks (execution_time);
			create index if not exists by_last_heartbeat on scheduled_tasks (last_heartbeat);
			""";

	private final Task<Payload> task;

	private final Scheduler scheduler;

	DbSchedulerAdapter(DataSource dataSource, JdbcTemplate jdbc, Setup setup, Work work,
			ObjectProvider<Writer> writers) {
		jdbc.execute(SCHEMA);
		Writer handler = writers.getIfAvailable(() -> work::handle);
		boolean transactional = setup.handler() == Setup.Handler.WRITE || setup.handler() == Setup.Handler.WRITE_ENTITY;
		Assert.state(AopUtils.isAopProxy(handler) == transactional,
				() -> "The handler for " + setup.handler() + " must have a proxy exactly if it is transactional");
		this.task = Tasks.oneTime(Payload.TYPE, Payload.class)
			.execute((instance, context) -> handler.handle(instance.getData()));
		this.scheduler = Scheduler.create(new TransactionAwareDataSourceProxy(dataSource), this.task)
			.threads(setup.peerWorkers())
			.pollUsingLockAndFetch(4.0, 20.0)
			.serializer(new JsonSerializer())
			.build();
	}

	@Override
	public void enqueueAll(List<Payload> payloads) {
		this.scheduler.scheduleBatch(payloads.stream().<TaskInstance<?>>map(this::instance).toList(), Instant.now());
	}

	private TaskInstance<Payload> instance(Payload payload) {
		return this.task.instance(Integer.toString(payload.number()), payload);
	}

	@Override
	public void startWorkers() {
		this.scheduler.start();
	}

	@Override
	public void close() {
		this.scheduler.stop();
	}

	private static final class JsonSerializer implements Serializer {

		@Override
		public byte[] serialize(Object data) {
			return JsonMapper.shared().writeValueAsBytes(data);
		}

		@Override
		public <T> T deserialize(Class<T> type, byte[] bytes) {
			return JsonMapper.shared().readValue(bytes, type);
		}

	}

}
