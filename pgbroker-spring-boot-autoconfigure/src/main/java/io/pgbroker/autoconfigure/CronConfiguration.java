package io.pgbroker.autoconfigure;

import io.pgbroker.JobSchedules;
import io.pgbroker.internal.cluster.Meters;
import io.pgbroker.internal.cluster.Node;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.cron.DeclaredSchedules;
import io.pgbroker.internal.cron.DefaultJobSchedules;
import io.pgbroker.internal.cron.Materialiser;
import io.pgbroker.internal.cron.ScheduleEncoder;
import io.pgbroker.internal.enqueue.JobEncoder;
import io.pgbroker.internal.handler.EndpointScanner;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.transaction.CallerTransactions;

import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/**
 * Schedules: every node manages them, and worker nodes declare and fire them.
 */
@Configuration(proxyBeanMethods = false)
final class CronConfiguration {

	@Bean
	ScheduleEncoder pgBrokerScheduleEncoder(JobEncoder jobs, PgBrokerProperties properties) {
		return new ScheduleEncoder(jobs, properties.cron().zoneId());
	}

	@Bean
	@ConditionalOnMissingBean
	JobSchedules jobSchedules(ScheduleEncoder encoder, CallerTransactions transactions) {
		return new DefaultJobSchedules(encoder, transactions);
	}

	@Bean
	@Conditional(Switch.Worker.class)
	DeclaredSchedules pgBrokerDeclaredSchedules(EndpointScanner scanner, ScheduleEncoder encoder, Database database,
			Node node, PgBrokerProperties properties) {
		return new DeclaredSchedules(scanner, properties.schedules(), encoder, database, node);
	}

	@Bean
	@Conditional(Switch.Worker.class)
	Materialiser pgBrokerMaterialiser(Database database, DeclaredSchedules declared, WakeUps wakeUps, Meters meters,
			PgBrokerProperties properties) {
		return new Materialiser(WorkerConfiguration.background(database, properties), declared, wakeUps, meters,
				properties.cron().misfireThreshold(), properties.worker().pollInterval());
	}

}
