package io.pgbroker.benchmark.host;

import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

import javax.sql.DataSource;

import dev.dbos.transact.DBOS;
import dev.dbos.transact.config.DBOSConfig;
import dev.dbos.transact.txstep.JdbcStepFactory;
import dev.dbos.transact.txstep.JdbcStepFactory.TransactionalRunnable;

/**
 * DBOS, without a queue, which spares it the polling and a claim for each workflow. The
 * workers call workflows directly. One that sleeps would hold its worker, so it is handed
 * to DBOS's own threads, which are virtual from JDK 21.
 */
public class DbosAdapter extends Peer implements AutoCloseable {

	private final DBOS dbos;

	private final Entry entry;

	private final ExecutorService workers;

	private final boolean sleeps;

	DbosAdapter(DataSource dataSource, Setup setup, Workflow workflow) {
		this.dbos = new DBOS(DBOSConfig.defaults("benchmark").withDataSource(dataSource));
		DbosEngine engine = new DbosEngine(this.dbos, new JdbcStepFactory(this.dbos, dataSource));
		this.entry = this.dbos.registerProxy(Entry.class, new DurableEntry(workflow, engine));
		this.workers = Executors.newFixedThreadPool(setup.peerWorkers());
		this.sleeps = setup.handler() == Setup.Handler.DURABLE_SLEEP;
	}

	@Override
	public void enqueueAll(List<Payload> payloads) {
		payloads.forEach((payload) -> this.workers.execute(() -> start(payload)));
	}

	private void start(Payload payload) {
		if (this.sleeps) {
			this.dbos.startWorkflow(() -> this.entry.run(payload));
		}
		else {
			this.entry.run(payload);
		}
	}

	@Override
	public void startWorkers() {
		this.dbos.launch();
	}

	@Override
	public void close() {
		this.workers.shutdown();
		this.dbos.shutdown();
	}

	/**
	 * DBOS makes a workflow durable through a proxy of its interface.
	 */
	public interface Entry {

		void run(Payload payload);

	}

	public static final class DurableEntry implements Entry {

		private final Workflow workflow;

		private final Workflow.Engine engine;

		DurableEntry(Workflow workflow, Workflow.Engine engine) {
			this.workflow = workflow;
			this.engine = engine;
		}

		@Override
		@dev.dbos.transact.workflow.Workflow
		public void run(Payload payload) {
			this.workflow.run(payload, this.engine);
		}

	}

	private record DbosEngine(DBOS dbos, JdbcStepFactory transactions) implements Workflow.Engine {

		@Override
		public void step(String name, IntSupplier work) {
			this.dbos.runStep(() -> {
				return work.getAsInt();
			}, name);
		}

		@Override
		public void transactionalStep(String name, Consumer<Connection> work) {
			TransactionalRunnable<RuntimeException> step = work::accept;
			this.transactions.txStep(step, name);
		}

		@Override
		public void sleep(Duration duration) {
			this.dbos.sleep(duration);
		}

	}

}
