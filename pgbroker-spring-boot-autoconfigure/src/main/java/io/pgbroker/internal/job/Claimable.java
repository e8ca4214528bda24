package io.pgbroker.internal.job;

/**
 * Ready jobs that a claim can ask for.
 */
public sealed interface Claimable permits Lane, LimitedType {

	String type();

}
