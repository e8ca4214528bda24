package io.pgbroker.autoconfigure;

import javax.sql.DataSource;

import tools.jackson.databind.json.JsonMapper;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobGroups;
import io.pgbroker.JobTemplate;
import io.pgbroker.PayloadCodec;
import io.pgbroker.PgBrokerDataSource;
import io.pgbroker.admin.DefaultJobAdmin;
import io.pgbroker.cluster.WakeUps;
import io.pgbroker.enqueue.CallerTransactions;
import io.pgbroker.enqueue.DefaultJobGroups;
import io.pgbroker.enqueue.DefaultJobTemplate;
import io.pgbroker.enqueue.JacksonPayloadCodec;
import io.pgbroker.enqueue.JobEncoder;
import io.pgbroker.listener.JobInvoker;
import io.pgbroker.schema.SchemaInstaller;
import io.pgbroker.store.Database;
import io.pgbroker.store.FlowStore;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/**
 * Auto-configuration for what every node has: the schema and the {@link JobTemplate}.
 */
@AutoConfiguration(after = { DataSourceAutoConfiguration.class, JacksonAutoConfiguration.class })
@EnableConfigurationProperties(PgBrokerProperties.class)
@Import({ WorkerConfiguration.class, ProducerOnlyConfiguration.class, CronConfiguration.class })
public final class PgBrokerAutoConfiguration {

	@Bean
	static TransactionListenerRegistrar pgBrokerTransactionListenerRegistrar() {
		return new TransactionListenerRegistrar();
	}

	@Bean
	static ConfigurationPropertiesBindHandlerAdvisor pgBrokerPropertyBinding() {
		return PropertyBindHandler::new;
	}

	@Bean
	Database pgBrokerDatabase(@PgBrokerDataSource ObjectProvider<DataSource> marked, ObjectProvider<DataSource> any,
			PgBrokerProperties properties) {
		DataSource dataSource = marked.getIfUnique(any::getIfUnique);
		if (dataSource == null) {
			throw new InvalidSetupException("pgbroker needs one DataSource, and found " + any.stream().count() + ".",
					"Set spring.datasource.url. If there are several, mark one with @PgBrokerDataSource or @Primary.");
		}
		Database database = new Database(dataSource, properties.schema());
		new SchemaInstaller(database.dataSource(), properties.schema()).install(properties.migration().mode());
		return database;
	}

	@Bean
	WakeUps pgBrokerWakeUps(Database database, PgBrokerProperties properties) {
		return new WakeUps(WorkerConfiguration.background(database, properties), properties.notifications().throttle());
	}

	@Bean
	CallerTransactions pgBrokerCallerTransactions(Database database, WakeUps wakeUps) {
		return new CallerTransactions(database, wakeUps);
	}

	@Bean
	@ConditionalOnMissingBean
	PayloadCodec pgBrokerPayloadCodec(ObjectProvider<JsonMapper> mapper) {
		return new JacksonPayloadCodec(mapper.getIfAvailable(JsonMapper::shared));
	}

	@Bean
	JobEncoder pgBrokerJobEncoder(PayloadCodec codec, PgBrokerProperties properties) {
		return new JobEncoder(codec, properties.maxPayloadSize().toBytes());
	}

	@Bean
	@ConditionalOnMissingBean
	JobTemplate jobTemplate(JobEncoder encoder, CallerTransactions transactions) {
		return new DefaultJobTemplate(encoder, transactions, JobInvoker::runningJob);
	}

	@Bean
	@ConditionalOnMissingBean
	JobGroups jobGroups(JobEncoder encoder, CallerTransactions transactions) {
		return new DefaultJobGroups(encoder, transactions);
	}

	@Bean
	@ConditionalOnMissingBean
	JobAdmin jobAdmin(Database database, WakeUps wakeUps) {
		return new DefaultJobAdmin(new FlowStore(database), wakeUps);
	}

}
