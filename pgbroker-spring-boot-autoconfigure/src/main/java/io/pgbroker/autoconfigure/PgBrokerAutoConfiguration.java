package io.pgbroker.autoconfigure;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobGroups;
import io.pgbroker.JobListenerContainerRegistry;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobTemplate;
import io.pgbroker.JobTenants;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.PayloadCodec;
import io.pgbroker.TenantResolver;
import io.pgbroker.internal.admin.Commands;
import io.pgbroker.internal.admin.DatabaseClock;
import io.pgbroker.internal.admin.DefaultJobAdmin;
import io.pgbroker.internal.claim.ContainerRegistry;
import io.pgbroker.internal.claim.DefaultJobListenerContainerRegistry;
import io.pgbroker.internal.cluster.Activity;
import io.pgbroker.internal.cluster.Meters;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.context.CallerContext;
import io.pgbroker.internal.enqueue.DefaultJobTemplate;
import io.pgbroker.internal.enqueue.EnqueueInterceptors;
import io.pgbroker.internal.enqueue.JobEncoder;
import io.pgbroker.internal.enqueue.Traces;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.payload.JacksonPayloadCodec;
import io.pgbroker.internal.payload.Payloads;
import io.pgbroker.internal.tenancy.DefaultJobTenants;
import io.pgbroker.internal.tenancy.TenancySettings;
import io.pgbroker.internal.tenancy.Tenants;
import io.pgbroker.internal.transaction.CallerConnections;
import io.pgbroker.internal.transaction.CallerTransactions;
import io.pgbroker.internal.workflow.DefaultJobGroups;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/**
 * Auto-configuration for what every node has: the schema and the {@link JobTemplate}.
 */
@AutoConfiguration(after = { DataSourceAutoConfiguration.class, JacksonAutoConfiguration.class })
@EnableConfigurationProperties(PgBrokerProperties.class)
@Import({ SchemaConfiguration.class, WorkerConfiguration.class, CronConfiguration.class, OutboxConfiguration.class,
		ContextConfiguration.class, ObservabilityConfiguration.class, DashboardConfiguration.class })
public final class PgBrokerAutoConfiguration {

	@Bean
	static TransactionListenerRegistrar pgBrokerTransactionListenerRegistrar() {
		return new TransactionListenerRegistrar();
	}

	@Bean
	static EventRegistrar pgBrokerEventRegistrar() {
		return new EventRegistrar();
	}

	@Bean
	static ConfigurationPropertiesBindHandlerAdvisor pgBrokerPropertyBinding() {
		return PropertyBindHandler::new;
	}

	@Bean
	WakeUps pgBrokerWakeUps(Database database, PgBrokerProperties properties) {
		return new WakeUps(WorkerConfiguration.background(database, properties), properties.notifications().throttle());
	}

	@Bean
	Tenants pgBrokerTenants(ObjectProvider<TenantResolver> resolver, PgBrokerProperties properties) {
		PgBrokerProperties.Tenancy tenancy = properties.tenancy();
		return new Tenants(() -> resolver.getIfAvailable(() -> Tenants.NO_RESOLVER),
				new TenancySettings(tenancy.setting(), tenancy.rls(), tenancy.allowedSettings()));
	}

	@Bean
	JobTenants jobTenants(Tenants tenants) {
		return new DefaultJobTenants(tenants);
	}

	@Bean
	JobListenerContainerRegistry jobListenerContainerRegistry(ObjectProvider<ContainerRegistry> registry) {
		return new DefaultJobListenerContainerRegistry(registry.getIfAvailable());
	}

	@Bean
	CallerTransactions pgBrokerCallerTransactions(Database database, WakeUps wakeUps, Tenants tenants) {
		return new CallerTransactions(database, wakeUps, tenants);
	}

	@Bean
	@ConditionalOnMissingBean
	PayloadCodec pgBrokerPayloadCodec(ObjectProvider<JsonMapper> mapper) {
		return new JacksonPayloadCodec(mapper.getIfAvailable(JsonMapper::shared));
	}

	@Bean
	JobEncoder pgBrokerJobEncoder(PayloadCodec codec, Tenants tenants, EnqueueInterceptors interceptors,
			CallerContext context, PgBrokerProperties properties) {
		return new JobEncoder(new Payloads(codec), properties.maxPayloadSize().toBytes(), tenants.settings(),
				interceptors, context);
	}

	@Bean
	@ConditionalOnMissingBean
	JobTemplate jobTemplate(JobEncoder encoder, CallerTransactions transactions, Database database, Traces traces,
			Meters meters, PgBrokerProperties properties) {
		return new DefaultJobTemplate(encoder, transactions,
				new CallerConnections(database, new ConnectionPool(database.dataSource(), properties).dedicated()),
				traces, meters);
	}

	@Bean
	@ConditionalOnMissingBean
	JobGroups jobGroups(JobEncoder encoder, CallerTransactions transactions) {
		return new DefaultJobGroups(encoder, transactions);
	}

	@Bean
	@ConditionalOnMissingBean
	JobAdmin jobAdmin(Database database, WakeUps wakeUps, Tenants tenants, Activity activity, JobEncoder encoder,
			PgBrokerProperties properties) {
		return new DefaultJobAdmin(database, wakeUps, tenants, activity, encoder, properties.outbox().enabled());
	}

	@Bean
	Activity pgBrokerActivity(Database database, PgBrokerProperties properties) {
		return new Activity(WorkerConfiguration.background(database, properties), properties.worker().enabled());
	}

	@Bean
	@Lazy
	Commands pgBrokerCommands(JobAdmin admin, JobTemplate jobs, JobSchedules schedules, JobGroups groups,
			ObjectProvider<OutboxAdmin> outbox, Tenants tenants, Database database) {
		return new Commands(admin, jobs, schedules, groups, outbox.getIfAvailable(), tenants,
				new DatabaseClock(database));
	}

}
