package io.pgbroker.benchmark.host;

import io.pgbroker.JobHandler;

import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.transaction.annotation.Transactional;

/**
 * The handlers that insert a row through JDBC, with and without a transaction.
 */
@Configuration(proxyBeanMethods = false)
class JdbcWriters {

	@Bean
	@ConditionalOnProperty(name = Setup.HANDLER, havingValue = "WRITE")
	TransactionalWriter transactionalWriter(Work work) {
		return new TransactionalWriter(work);
	}

	@Bean
	@ConditionalOnProperty(name = Setup.HANDLER, havingValue = "WRITE_NO_TRANSACTION")
	AutoCommitWriter autoCommitWriter(Work work) {
		return new AutoCommitWriter(work);
	}

	static class TransactionalWriter implements Writer {

		private final Work work;

		TransactionalWriter(Work work) {
			this.work = work;
		}

		@Override
		@JobHandler
		@Transactional
		public void handle(Payload payload) {
			this.work.handle(payload);
			this.work.insertRow(payload);
		}

	}

	static class AutoCommitWriter implements Writer {

		private final Work work;

		AutoCommitWriter(Work work) {
			this.work = work;
		}

		@Override
		@JobHandler
		public void handle(Payload payload) {
			this.work.handle(payload);
			this.work.insertRow(payload);
		}

	}

}
