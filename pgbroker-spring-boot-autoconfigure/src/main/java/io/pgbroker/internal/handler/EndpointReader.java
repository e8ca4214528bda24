package io.pgbroker.internal.handler;

import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import io.pgbroker.JobHandler;
import io.pgbroker.JobLimits;
import io.pgbroker.JobLimits.Rate;
import io.pgbroker.JobType;
import io.pgbroker.ScheduledJob;
import io.pgbroker.internal.handler.HandlerTransactions.Declared;
import io.pgbroker.internal.handler.JobEndpoint.Batching;
import io.pgbroker.internal.job.Limits;
import io.pgbroker.internal.payload.Payloads;
import io.pgbroker.internal.support.Durations;
import io.pgbroker.internal.support.Names;
import io.pgbroker.internal.support.SettingsByName;
import org.jspecify.annotations.Nullable;

import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.Assert;

/**
 * Reads one handler's annotation and its overrides into an endpoint.
 *
 * @param placeholders fills in an attribute's placeholders and expressions
 */
record EndpointReader(HandlerMethod method, HandlerBean bean, JobHandler handler, UnaryOperator<String> placeholders) {

	private static final int MAX_BATCH_SIZE = 2_000;

	private static final Pattern RATE = Pattern.compile("(?i)\\s*(\\d{1,9})\\s*(?:/|per)\\s*(\\d?)(.+)");

	JobEndpoint read(SettingsByName<HandlerSettings> settings, HandlerTransactions transactions, Payloads payloads) {
		try {
			List<String> types = types();
			HandlerSettings override = settings.get(types.get(0)).orElse(HandlerSettings.NONE);
			Duration timeout = duration("timeout", override.timeout(), this.handler.timeout());
			Assert.isTrue(!timeout.isZero(), "timeout must be more than zero.");
			boolean atomic = Objects.requireNonNullElse(override.atomic(), this.handler.atomic());
			boolean routine = this.method.beanClass() == SqlRoutine.class;
			Assert.isTrue(atomic || !routine, "a routine always commits with its job.");
			Optional<Declared> declared = transactions.declaredBy(this.method, this.bean);
			HandlerTransaction transaction = routine ? transactions.onRequest()
					: declared.filter((any) -> atomic).map(Declared::completing).orElse(null);
			String role = text(override.role(), this.handler.role());
			if (!role.isEmpty() && transaction == null) {
				refuseUnlessTransactionIsPossible(role, declared);
			}
			refuseUnreadable(payloads);
			return new JobEndpoint(types, Names.queue(text(override.queue(), this.handler.queue())), this.method,
					new HandlerInvoker(this.method, this.bean, transaction), payloadType(), retries(override, types),
					timeout, limits(override), batching(override), transaction, routine || declared.isPresent(),
					role.isEmpty() ? null : transactions.checkRole(role));
		}
		catch (IllegalArgumentException ex) {
			throw this.method.refusal("is not set up right: " + ex.getMessage(),
					"Correct the annotation, or its override under pgbroker.handlers.");
		}
	}

	/**
	 * Only a transaction on pgbroker's data source takes the role. A handler that has a
	 * {@code JobContext} can end with one.
	 */
	private void refuseUnlessTransactionIsPossible(String role, Optional<Declared> declared) {
		if (!declared.map((own) -> own.ourManager().isPresent()).orElse(this.method.takesContext())) {
			throw this.method.refusal(
					"has the role '" + role + "', but no transaction on pgbroker's DataSource that could take it, "
							+ "so it would run with the application's own rights.",
					"Make it @Transactional, or take a JobContext and do its SQL in completeInTransaction.");
		}
	}

	private void refuseUnreadable(Payloads payloads) {
		refuseUnreadable(payloads, "takes a payload", payloadType());
		// The reader of a result names its class, so an abstract one may do.
		Class<?> result = ResolvableType.forType(this.method.resultType()).toClass();
		if (!Modifier.isAbstract(result.getModifiers()) || result.isSealed()) {
			refuseUnreadable(payloads, "returns a result", this.method.resultType());
		}
	}

	private void refuseUnreadable(Payloads payloads, String use, @Nullable Type type) {
		try {
			if (type != null) {
				payloads.checkReadable(type);
			}
		}
		catch (IllegalArgumentException ex) {
			throw this.method.refusal(use + " that could never be read back. " + ex.getMessage(),
					"Change that class, or the method's signature.");
		}
	}

	private @Nullable Type payloadType() {
		Type parameter = this.method.payloadType();
		if (this.handler.batchSize() == 0) {
			return parameter;
		}
		Assert.isTrue(parameter != null && ResolvableType.forType(parameter).toClass() == List.class
				&& this.method.method().getParameterCount() == 1 && this.method.method().getReturnType() == void.class,
				"with a batchSize it must take only a List of payloads, and return nothing.");
		ResolvableType element = ResolvableType.forType(parameter).getGeneric();
		return element.hasGenerics() ? element.getType() : element.toClass();
	}

	private List<String> types() {
		Type payload = payloadType();
		JobType declared = (payload != null)
				? AnnotatedElementUtils.findMergedAnnotation(ResolvableType.forType(payload).toClass(), JobType.class)
				: null;
		ScheduledJob schedule = AnnotatedElementUtils.findMergedAnnotation(this.method.method(), ScheduledJob.class);
		Assert.isTrue(schedule == null || payload == null,
				"a @ScheduledJob gets no payload, so it can take only a JobContext.");
		String given = text(null,
				(schedule != null && this.handler.value().isEmpty()) ? schedule.name() : this.handler.value());
		if (declared != null && (given.isEmpty() || given.equals(declared.value().strip()))) {
			return Stream.concat(Stream.of(declared.value()), Arrays.stream(declared.aliases()))
				.map(Names::type)
				.distinct()
				.toList();
		}
		if (given.isEmpty()) {
			throw this.method.refusal("has no job type.",
					"Annotate its payload's class with @JobType, or name the type as in @JobHandler(\"order.confirm\").");
		}
		return List.of(Names.type(given));
	}

	private RetryPolicy retries(HandlerSettings override, List<String> types) {
		int maxAttempts = Objects.requireNonNullElse(override.maxAttempts(), this.handler.maxAttempts());
		Assert.isTrue(maxAttempts >= 1, "maxAttempts is " + maxAttempts + ", and must be at least 1.");
		List<Class<?>> noRetryFor = Objects.requireNonNullElse(override.noRetryFor(),
				List.of(this.handler.noRetryFor()));
		noRetryFor.forEach((type) -> Assert.isTrue(Throwable.class.isAssignableFrom(type),
				"noRetryFor names " + type.getName() + ", which is not an exception."));
		String onFailure = text(override.onFailure(), this.handler.onFailure());
		Assert.isTrue(!types.contains(onFailure), "onFailure names the handler's own type, which would never end.");
		return new RetryPolicy(maxAttempts, backoff(override.backoff()),
				duration("maxBackoff", override.maxBackoff(), this.handler.maxBackoff()), noRetryFor,
				onFailure.isEmpty() ? null : Names.type(onFailure));
	}

	private List<Duration> backoff(@Nullable List<String> override) {
		String waits = text((override != null) ? String.join(",", override) : null, this.handler.backoff());
		return Stream.of(waits.split(",", -1)).map((wait) -> Durations.parse("backoff", wait.strip())).toList();
	}

	private Limits limits(HandlerSettings override) {
		JobLimits numbers = new JobLimits(
				Objects.requireNonNullElse(override.maxConcurrency(), this.handler.maxConcurrency()),
				Objects.requireNonNullElse(override.maxConcurrencyPerKey(), this.handler.maxConcurrencyPerKey()),
				rate("rateLimit", text(override.rateLimit(), this.handler.rateLimit())),
				rate("rateLimitPerKey", text(override.rateLimitPerKey(), this.handler.rateLimitPerKey())));
		boolean ordered = Objects.requireNonNullElse(override.ordered(), this.handler.ordered());
		Assert.isTrue(!ordered || numbers.maxConcurrencyPerKey() <= 1,
				"ordered runs one job of a key at a time, so maxConcurrencyPerKey cannot be more.");
		return new Limits(numbers, ordered,
				ordered && Objects.requireNonNullElse(override.skipFailed(), this.handler.skipFailed()));
	}

	private static @Nullable Rate rate(String attribute, String text) {
		if (text.isEmpty()) {
			return null;
		}
		Matcher rate = RATE.matcher(text);
		Assert.isTrue(rate.matches(), attribute + " '" + text + "' is not a rate, such as 10/s or 500 per 15m.");
		return new Rate(Integer.parseInt(rate.group(1)),
				Durations.parse(attribute, (rate.group(2).isEmpty() ? "1" : rate.group(2)) + rate.group(3)));
	}

	private Batching batching(HandlerSettings override) {
		int size = Objects.requireNonNullElse(override.batchSize(), this.handler.batchSize());
		Assert.isTrue((size == 0) == (this.handler.batchSize() == 0),
				"only a batch handler's batchSize can be overridden, and not with 0.");
		Assert.isTrue(size >= 0 && size <= MAX_BATCH_SIZE,
				"batchSize is " + size + ", and must be from 1 to " + MAX_BATCH_SIZE + ".");
		return new Batching(size, duration("batchWait", override.batchWait(), this.handler.batchWait()));
	}

	private Duration duration(String attribute, @Nullable Duration override, String declared) {
		return (override != null) ? override : Durations.parse(attribute, this.placeholders.apply(declared));
	}

	private String text(@Nullable String override, String declared) {
		return ((override != null) ? override : this.placeholders.apply(declared)).strip();
	}

}
