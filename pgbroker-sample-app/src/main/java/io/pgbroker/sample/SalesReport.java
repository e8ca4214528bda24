package io.pgbroker.sample;

import io.pgbroker.JobContext;
import io.pgbroker.ScheduledJob;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import org.springframework.stereotype.Component;

/**
 * A schedule in the code: it fires once each time, however many shops are running.
 */
@Component
class SalesReport {

	private static final Logger logger = LoggerFactory.getLogger(SalesReport.class);

	private final Orders orders;

	SalesReport(Orders orders) {
		this.orders = orders;
	}

	@ScheduledJob(name = "sales-report", cron = "*/10 * * * * *", zone = "Europe/Zurich")
	public void report(JobContext context) {
		logger.info("Sales report for {}: {} confirmed orders", context.scheduledFor(), this.orders.countConfirmed());
	}

}
