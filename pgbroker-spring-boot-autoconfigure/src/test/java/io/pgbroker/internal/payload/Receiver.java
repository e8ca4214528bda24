package io.pgbroker.internal.payload;

import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.fixture.TestNode;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * A handler of the type {@code value} that keeps what it is given. A subclass says which
 * class it takes.
 */
public abstract class Receiver<T> {

	private static final Map<String, Object> received = new ConcurrentHashMap<>();

	public static void keep(JobContext context, Object payload) {
		received.put(context.key(), payload);
	}

	/**
	 * Return a request whose payload {@link #of} can find.
	 */
	static JobRequest request(String type, Object payload) {
		return JobRequest.of(type, payload).key(UUID.randomUUID().toString());
	}

	/**
	 * Wait for a job, and return what its handler got.
	 */
	static Object of(TestNode node, long id) {
		await().until(() -> node.job(id).finishedAt() != null || !node.job(id).errors().isEmpty());
		assertThat(node.job(id).errors()).as("errors of %s", node.job(id).payload().text()).isEmpty();
		return received.remove(node.job(id).key());
	}

	static Object deliver(TestNode node, String type, Object payload) {
		return of(node, node.enqueue(request(type, payload)));
	}

	/**
	 * Enqueue from SQL, which stores the text as it is.
	 */
	static long store(TestNode node, String type, String json) {
		return node.jdbc()
			.queryForObject("SELECT pgbroker.enqueue(?, ?, key => ?)", Long.class, type, json,
					UUID.randomUUID().toString());
	}

	@JobHandler("value")
	public void receive(T payload, JobContext context) {
		keep(context, payload);
	}

}
