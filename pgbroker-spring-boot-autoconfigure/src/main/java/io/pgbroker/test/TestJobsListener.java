package io.pgbroker.test;

import org.springframework.test.context.TestContext;
import org.springframework.test.context.support.AbstractTestExecutionListener;

/**
 * Starts each test afresh, ahead of its transaction and its {@code @Sql} scripts.
 */
final class TestJobsListener extends AbstractTestExecutionListener {

	@Override
	public int getOrder() {
		return 3_000;
	}

	@Override
	public void beforeTestMethod(TestContext test) {
		test.getApplicationContext().getBean(ManualQueue.class).reset();
	}

}
