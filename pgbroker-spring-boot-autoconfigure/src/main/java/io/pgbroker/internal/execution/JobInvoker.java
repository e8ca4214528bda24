package io.pgbroker.internal.execution;

import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

import io.pgbroker.internal.cluster.Node;
import io.pgbroker.internal.execution.PayloadReader.AddedFieldException;
import io.pgbroker.internal.execution.PayloadReader.UndecodableException;
import io.pgbroker.internal.handler.JobEndpoint;
import io.pgbroker.internal.handler.RetryPolicy;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.job.Outcome;
import io.pgbroker.internal.transaction.CallerTransactions;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

import org.springframework.dao.DataAccessException;

/**
 * Takes a started execution through its handler to an outcome.
 */
public final class JobInvoker {

	private static final Log logger = LogFactory.getLog(JobInvoker.class);

	private final RunServices services;

	private final Database database;

	private final Interceptors interceptors;

	private final Node node;

	private final StartStore store;

	private final PayloadReader reader;

	private final ErrorOutcomes errors;

	public JobInvoker(RunServices services, Database database, Interceptors interceptors, Node node) {
		this.node = node;
		node.addListener(new NodeNames(node.id()));
		this.services = services;
		this.database = database;
		this.interceptors = interceptors;
		this.store = new StartStore(database);
		this.reader = new PayloadReader(this.store, services.encoder().payloads(), node.id());
		this.errors = new ErrorOutcomes(this.store, node.id());
	}

	Execution prepare(JobEndpoint endpoint, List<ClaimedJob> jobs, Duration maxWait, boolean likelyShort,
			Consumer<Execution> onCommit) {
		CallerTransactions callers = this.services.callers();
		TransactionSetup setup = new TransactionSetup(jobs.get(0), endpoint.role(), this.database, callers.tenants(),
				likelyShort ? this.node.backends() : null);
		return new Execution(jobs, endpoint, this.node.id(), maxWait, new OpenTransactions(setup, callers), onCommit);
	}

	Outcome invoke(Execution execution) {
		MDC.put("jobId", Long.toString(execution.job().run().id()));
		MDC.put("jobType", execution.job().type());
		MDC.put("jobAttempt", Integer.toString(execution.job().attempt()));
		try {
			return loadAndCall(execution);
		}
		catch (Throwable ex) {
			// An exception whose own methods throw, say.
			return ErrorOutcomes.failed(execution, new IllegalStateException("Unexpected " + ex.getClass().getName()));
		}
		finally {
			MDC.remove("jobId");
			MDC.remove("jobType");
			MDC.remove("jobAttempt");
		}
	}

	private Outcome loadAndCall(Execution execution) {
		Type type = execution.endpoint().payloadType();
		List<Object> payloads;
		try {
			if (!mayStart(execution)) {
				return ErrorOutcomes.TRY_LATER;
			}
			payloads = (type != null) ? this.reader.read(execution.members(), type) : List.of();
			// Last, so that a job which is left to another node gets its permit back.
			if (payloads == null || (execution.hasPermitsToSpend() && !this.store.spendPermits(execution.runs()))) {
				return ErrorOutcomes.TRY_LATER;
			}
		}
		catch (AddedFieldException ex) {
			return ErrorOutcomes.hasAddedField(execution, ex);
		}
		catch (UndecodableException ex) {
			return this.errors.undecodable(execution, Objects.requireNonNull(ex.getCause()));
		}
		catch (DataAccessException | OutOfMemoryError ex) {
			return ErrorOutcomes.notStarted(execution, ex);
		}
		catch (InterruptedException ex) {
			// Whoever interrupted it has set a verdict, which replaces this outcome.
			return ErrorOutcomes.TRY_LATER;
		}
		Object payload = (type == null) ? null : execution.endpoint().isBatch() ? payloads : payloads.get(0);
		try {
			execution.transactions().setup().checkSettings();
			return this.services.callers()
				.tenants()
				.runJob(execution.job().lane().tenant(), () -> call(execution, payload));
		}
		catch (RuntimeException ex) {
			return ErrorOutcomes.failed(execution, ex);
		}
	}

	private boolean mayStart(Execution execution) {
		RetryPolicy retries = execution.endpoint().retries();
		if (execution.isSuspect()) {
			return this.store.startSuspect(execution.job().run(), retries.delayAfter(execution.job().attempt()),
					retries.onFailure());
		}
		// A job may have been cancelled while its batch was filling.
		return execution.endpoint().batching().maxWait().isZero() || !execution.endpoint().isBatch()
				|| this.store.areAllOpen(execution.runs());
	}

	private Outcome call(Execution execution, @Nullable Object payload) {
		Call call = new Call(execution, payload, this.services);
		try {
			this.interceptors.around(execution, call.context(), call);
			return call.outcome();
		}
		catch (Throwable ex) {
			if (execution.halt().suspension() != null) {
				logger.warn("An interceptor failed after " + execution + " had begun to wait", ex);
				return call.outcome();
			}
			return call.neverBegan() ? ErrorOutcomes.notStarted(execution, ex) : ErrorOutcomes.failed(execution, ex);
		}
	}

}
