package io.pgbroker.autoconfigure;

import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Matches unless {@code pgbroker.worker.enabled} is off. Boot's own condition compares
 * text, and would take {@code yes} or {@code "true "} for off.
 */
class OnWorkerCondition implements Condition {

	@Override
	public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
		return !Boolean.FALSE.equals(Binder.get(context.getEnvironment())
			.bind("pgbroker.worker.enabled", Bindable.of(Boolean.class), new PropertyBindHandler(BindHandler.DEFAULT))
			.orElse(true));
	}

	static final class Disabled extends OnWorkerCondition {

		@Override
		public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
			return !super.matches(context, metadata);
		}

	}

}
