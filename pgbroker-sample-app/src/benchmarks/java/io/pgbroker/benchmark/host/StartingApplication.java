package io.pgbroker.benchmark.host;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;

import io.pgbroker.JobHandler;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * An application with one handler. Once it has started and used its pool, it prints the
 * JVM's age in milliseconds, and the bytes in use on and off the heap.
 */
@EnableAutoConfiguration
public class StartingApplication {

	public static void main(String[] args) {
		try (ConfigurableApplicationContext context = SpringApplication.run(StartingApplication.class, args)) {
			context.getBean(JdbcTemplate.class).execute("select 1");
			long age = ManagementFactory.getRuntimeMXBean().getUptime();
			MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
			memory.gc();
			System.out.println(Host.ANSWER + age + " " + memory.getHeapMemoryUsage().getUsed() + " "
					+ memory.getNonHeapMemoryUsage().getUsed());
		}
	}

	@JobHandler
	public void handle(Payload payload) {
	}

}
