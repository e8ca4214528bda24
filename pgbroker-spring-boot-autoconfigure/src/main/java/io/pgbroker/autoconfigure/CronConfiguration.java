package io.pgbroker.autoconfigure;

import io.pgbroker.JobSchedules;
import io.pgbroker.cluster.Meters;
import io.pgbroker.cluster.Node;
import io.pgbroker.cluster.WakeUps;
import io.pgbroker.cron.DeclaredSchedules;
import io.pgbroker.cron.DefaultJobSchedules;
import io.pgbroker.cron.Materialiser;
import io.pgbroker.cron.ScheduleEncoder;
import io.pgbroker.enqueue.CallerTransactions;
import io.pgbroker.enqueue.JobEncoder;
import io.pgbroker.listener.EndpointScanner;
import io.pgbroker.store.Database;
import io.pgbroker.store.FiringStore;
import io.pgbroker.store.ScheduleStore;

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
		return new DeclaredSchedules(scanner, properties.schedules(), encoder, new ScheduleStore(database), node);
	}

	@Bean
	@Conditional(Switch.Worker.class)
	Materialiser pgBrokerMaterialiser(Database database, DeclaredSchedules declared, WakeUps wakeUps, Meters meters,
			PgBrokerProperties properties) {
		return new Materialiser(new FiringStore(WorkerConfiguration.background(database, properties)), declared,
				wakeUps, meters, properties.cron().misfireThreshold(), properties.worker().pollInterval());
	}

}
