package io.pgbroker.autoconfigure;

import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Matches on a property that is true or false. Boot's own condition compares text, and
 * would take {@code yes} or {@code "true "} for off.
 */
abstract class Switch extends SpringBootCondition {

	private final String property;

	private final boolean byDefault;

	Switch(String property, boolean byDefault) {
		this.property = property;
		this.byDefault = byDefault;
	}

	@Override
	public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
		BindResult<Boolean> given = Binder.get(context.getEnvironment())
			.bind(this.property, Bindable.of(Boolean.class), new PropertyBindHandler(BindHandler.DEFAULT));
		boolean on = Boolean.TRUE.equals(given.orElse(this.byDefault));
		return new ConditionOutcome(on, this.property + " is " + on + (given.isBound() ? "" : " by default"));
	}

	static final class Worker extends Switch {

		Worker() {
			super("pgbroker.worker.enabled", true);
		}

	}

	static final class Outbox extends Switch {

		Outbox() {
			super("pgbroker.outbox.enabled", false);
		}

	}

	static final class Dashboard extends Switch {

		Dashboard() {
			super("pgbroker.dashboard.enabled", false);
		}

	}

}
