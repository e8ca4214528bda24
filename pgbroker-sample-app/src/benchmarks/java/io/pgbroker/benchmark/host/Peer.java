package io.pgbroker.benchmark.host;

import java.util.Map;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;

/**
 * Gives a peer Spring Boot's pool and transactions, as pgbroker has them, without
 * starting pgbroker beside it.
 */
@ImportAutoConfiguration({ DataSourceAutoConfiguration.class, DataSourceTransactionManagerAutoConfiguration.class,
		JdbcTemplateAutoConfiguration.class, TransactionAutoConfiguration.class })
abstract class Peer implements Adapter {

	static Map<String, Object> properties(Setup setup) {
		// The peers enqueue in bulk through JDBC batches, which this driver option speeds
		// up.
		return Map.of("spring.datasource.hikari.maximum-pool-size", setup.peerPool(),
				"spring.datasource.hikari.data-source-properties.reWriteBatchedInserts", "true");
	}

}
