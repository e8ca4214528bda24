package io.pgbroker;

import org.jspecify.annotations.Nullable;

/**
 * Stops start-up when a property, a handler or the database is not fit for use. Spring
 * Boot shows it as a failure analysis.
 */
public class InvalidSetupException extends IllegalStateException {

	private final String problem;

	private final String remedy;

	public InvalidSetupException(String problem, String remedy) {
		this(problem, remedy, null);
	}

	public InvalidSetupException(String problem, String remedy, @Nullable Throwable cause) {
		super(problem + " " + remedy, cause);
		this.problem = problem;
		this.remedy = remedy;
	}

	public String getProblem() {
		return this.problem;
	}

	public String getRemedy() {
		return this.remedy;
	}

}
