package io.pgbroker.benchmark.host;

import java.sql.Connection;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

import javax.sql.DataSource;

import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;

import org.springframework.jdbc.datasource.DataSourceUtils;

/**
 * Has pgbroker run the {@link Workflow}.
 */
record WorkflowHandler(Workflow workflow, DataSource dataSource) {

	@JobHandler
	public void handle(Payload payload, JobContext context) {
		this.workflow.run(payload, new ContextEngine(context, this.dataSource));
	}

	private record ContextEngine(JobContext context, DataSource dataSource) implements Workflow.Engine {

		@Override
		public void step(String name, IntSupplier work) {
			this.context.step(name, Integer.class, work::getAsInt);
		}

		@Override
		public void transactionalStep(String name, Consumer<Connection> work) {
			this.context.transactionalStep(name, () -> {
				Connection connection = DataSourceUtils.getConnection(this.dataSource);
				try {
					work.accept(connection);
				}
				finally {
					DataSourceUtils.releaseConnection(connection, this.dataSource);
				}
			});
		}

		@Override
		public void sleep(Duration duration) {
			this.context.sleep("sleep", duration);
		}

	}

}
