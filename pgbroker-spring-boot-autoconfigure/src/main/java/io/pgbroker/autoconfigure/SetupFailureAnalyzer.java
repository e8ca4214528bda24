package io.pgbroker.autoconfigure;

import io.pgbroker.InvalidSetupException;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/**
 * Shows an {@link InvalidSetupException}. It goes before Boot's analyzer of binding
 * failures, which knows no remedy.
 */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class SetupFailureAnalyzer extends AbstractFailureAnalyzer<InvalidSetupException> {

	@Override
	protected FailureAnalysis analyze(Throwable failure, InvalidSetupException cause) {
		return new FailureAnalysis(cause.getProblem(), cause.getRemedy(), cause);
	}

}
