package io.pgbroker.internal.execution;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

import io.pgbroker.JobContext;
import io.pgbroker.internal.enqueue.JobEncoder;
import io.pgbroker.internal.execution.CompletingTransaction.JobTakenException;
import io.pgbroker.internal.handler.HandlerCall;
import io.pgbroker.internal.handler.UnstorableResultException;
import io.pgbroker.internal.job.RunId;
import io.pgbroker.internal.support.Names;
import io.pgbroker.internal.transaction.CallerTransactions;
import org.jspecify.annotations.Nullable;

import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;

/**
 * The steps of one run. A step is known by its name, and by how many steps of that name
 * came before it in this call of the handler's method, or in the step that it is inside.
 */
final class Steps implements HandlerCall {

	private final Execution run;

	private final CallerTransactions callers;

	private final JobEncoder encoder;

	private final Map<String, Integer> occurrences = new ConcurrentHashMap<>(0);

	/**
	 * The step whose work each thread is doing.
	 */
	private final Map<Thread, Enclosing> enclosing = new ConcurrentHashMap<>(0);

	Steps(Execution run, CallerTransactions callers, JobEncoder encoder) {
		this.run = run;
		this.callers = callers;
		this.encoder = encoder;
	}

	/**
	 * Advice that retries the method starts it from the top, as a new attempt does.
	 */
	@Override
	public @Nullable Object around(Work method) throws Throwable {
		this.occurrences.clear();
		return method.run();
	}

	<T, E extends Exception> @Nullable T run(String givenName, Class<T> type, JobContext.Step<T, E> work) throws E {
		String name = Names.check("A step's name", givenName);
		Assert.state(!TransactionSynchronizationManager.isActualTransactionActive(), () -> "Step '" + name
				+ "' is inside a transaction, which could roll back work that the step has "
				+ "recorded as done. Remove @Transactional from the handler, and end it with completeInTransaction");
		this.encoder.payloads().checkReadable(type);
		Thread thread = Thread.currentThread();
		Enclosing outer = this.enclosing.get(thread);
		Map<String, Integer> counted = (outer != null) ? outer.occurrences() : this.occurrences;
		String storedName = (outer != null) ? outer.qualify(name) : name;
		int occurrence = counted.merge(name, 1, Integer::sum);
		this.enclosing.put(thread, new Enclosing(storedName, occurrence, new HashMap<>(0)));
		try {
			return runOnce(storedName, occurrence, type, work);
		}
		catch (Throwable ex) {
			// A handler that catches this and tries again is at the same step.
			counted.replace(name, occurrence, occurrence - 1);
			throw ex;
		}
		finally {
			this.enclosing.compute(thread, (key, finished) -> outer);
		}
	}

	private <T, E extends Exception> @Nullable T runOnce(String name, int occurrence, Class<T> type,
			JobContext.Step<T, E> work) throws E {
		RunId current = this.run.job().run();
		String tenant = this.run.job().lane().tenant();
		byte[] stored = this.callers
			.readAs(tenant, (sql) -> new WorkflowStore(sql).step(current.id(), name, occurrence))
			.orElse(null);
		if (stored != null) {
			return (stored.length > 0) ? this.encoder.payloads().decode(stored, type) : null;
		}
		T result = work.run();
		byte[] bytes = (result != null)
				? UnstorableResultException.encode(this.encoder, this.run.job().type(), result, type) : new byte[0];
		if (!this.callers.recordAs(tenant,
				(sql, hints) -> new WorkflowStore(sql).finishStep(current, name, occurrence, bytes))) {
			throw new JobTakenException(this.run, false);
		}
		return result;
	}

	/**
	 * A step counts the steps inside it by itself. A later attempt skips them with it, so
	 * a shared count would take the next step of their name for one that is finished.
	 */
	private record Enclosing(String name, int occurrence, Map<String, Integer> occurrences) {

		/**
		 * With a digest, so that the name fits the index at any depth.
		 */
		String qualify(String inner) {
			return inner + " in "
					+ UUID.nameUUIDFromBytes((this.occurrence + " " + this.name).getBytes(StandardCharsets.UTF_8));
		}

	}

}
