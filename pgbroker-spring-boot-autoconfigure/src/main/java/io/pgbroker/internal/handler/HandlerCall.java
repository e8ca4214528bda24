package io.pgbroker.internal.handler;

import org.jspecify.annotations.Nullable;

/**
 * What happens where a worker's call reaches the handler's method: inside the bean's
 * other advice, in the place of its transaction advice. Advice that retries comes here
 * more than once, and advice that answers from a cache never does.
 */
public interface HandlerCall {

	@Nullable Object around(Work method) throws Throwable;

	/**
	 * Something to run, which may have a result.
	 */
	interface Work {

		@Nullable Object run() throws Throwable;

	}

}
