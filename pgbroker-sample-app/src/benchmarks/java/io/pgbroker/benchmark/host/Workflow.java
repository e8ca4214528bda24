package io.pgbroker.benchmark.host;

import java.sql.Connection;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/**
 * The code of the workflows, which is the same whichever system runs it.
 */
public final class Workflow {

	public static final int STEPS = 5;

	public static final Duration SLEEP = Duration.ofSeconds(3);

	private final Work work;

	private final Setup.Handler kind;

	Workflow(Work work, Setup setup) {
		this.work = work;
		this.kind = setup.handler();
	}

	void run(Payload payload, Engine engine) {
		this.work.handle(payload);
		switch (this.kind) {
			case STEPS -> {
				for (int i = 0; i < STEPS; i++) {
					int number = payload.number() + i;
					engine.step("step" + i, () -> number);
				}
			}
			case TRANSACTIONAL_STEPS -> {
				for (int i = 0; i < STEPS; i++) {
					engine.transactionalStep("step" + i, (connection) -> this.work.insertRow(connection, payload));
				}
			}
			case DURABLE_SLEEP -> engine.sleep(SLEEP);
			default -> throw new IllegalStateException(this.kind + " is no workflow");
		}
	}

	/**
	 * What a workflow asks of the system that runs it.
	 */
	interface Engine {

		void step(String name, IntSupplier work);

		void transactionalStep(String name, Consumer<Connection> work);

		void sleep(Duration duration);

	}

}
