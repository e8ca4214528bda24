package io.pgbroker.benchmark.host;

/**
 * A bean that writes a job's row. pgbroker finds it by its annotation and db-scheduler's
 * task calls it, so both run the same class through the same proxy.
 */
interface Writer {

	void handle(Payload payload);

}
