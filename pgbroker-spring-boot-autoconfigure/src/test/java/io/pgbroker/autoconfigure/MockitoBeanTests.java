package io.pgbroker.autoconfigure;

import java.util.Optional;

import io.pgbroker.InvalidJobException;
import io.pgbroker.Job;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobGroups;
import io.pgbroker.JobHandler;
import io.pgbroker.JobListenerContainerRegistry;
import io.pgbroker.JobPayload;
import io.pgbroker.JobRequest;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.JobTemplate;
import io.pgbroker.JobTenants;
import io.pgbroker.JobType;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.OutboxTemplate;
import io.pgbroker.PayloadCodec;
import io.pgbroker.ScheduledJob;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.test.AutoConfigureTestJobs;
import io.pgbroker.test.TestJobs;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.BDDMockito.given;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.mockingDetails;
import static org.mockito.Mockito.verify;

@SpringBootTest(classes = { TestCluster.Application.class, MockitoBeanTests.Handlers.class },
		webEnvironment = SpringBootTest.WebEnvironment.NONE)
@DirtiesContext
class MockitoBeanTests {

	private static TestDatabase database;

	@BeforeAll
	static void createTheDatabase() {
		database = TestDatabase.installed();
	}

	@DynamicPropertySource
	static void useTheDatabase(DynamicPropertyRegistry properties) {
		properties.add("spring.datasource.url", () -> database.url());
		properties.add("spring.datasource.hikari.minimum-idle", () -> 1);
	}

	@AfterAll
	static void dropTheDatabase() {
		database.close();
	}

	private static void assertReplaced(ApplicationContext context, Class<?>... types) {
		assertThat(types).allMatch((type) -> mockingDetails(context.getBean(type)).isMock());
	}

	@Nested
	@MockitoBean(enforceOverride = true, types = { JobTemplate.class, JobAdmin.class, JobSchedules.class,
			JobGroups.class, JobTenants.class, JobListenerContainerRegistry.class, PayloadCodec.class })
	class Worker {

		@Test
		void startsWithMocksThatMatchRequestsAndReturnMockedValues(ApplicationContext context) {
			assertReplaced(context, JobAdmin.class, JobSchedules.class, JobGroups.class, JobTenants.class,
					JobListenerContainerRegistry.class, PayloadCodec.class);
			JobTemplate jobs = context.getBean(JobTemplate.class);
			Job job = mock();
			given(job.state()).willReturn(JobState.FAILED);
			given(jobs.find(7)).willReturn(Optional.of(job));

			jobs.enqueue(JobRequest.of(new Mail("a")).priority(1));

			verify(jobs).enqueue(JobRequest.of(new Mail("a")).priority(1));
			assertThat(jobs.find(7)).map(Job::state).contains(JobState.FAILED);
		}

	}

	@Nested
	@TestPropertySource(properties = { "pgbroker.worker.enabled=false", "pgbroker.outbox.enabled=true" })
	@MockitoBean(enforceOverride = true,
			types = { OutboxTemplate.class, OutboxAdmin.class, JobListenerContainerRegistry.class, PayloadCodec.class })
	@MockitoSpyBean(types = JobTenants.class)
	class Producer {

		@Test
		void realTemplateUsesTheMockedCodecAndTheSpiedTenant(ApplicationContext context) {
			assertReplaced(context, OutboxTemplate.class, OutboxAdmin.class, JobListenerContainerRegistry.class,
					JobTenants.class);
			JobTemplate jobs = context.getBean(JobTemplate.class);
			given(context.getBean(PayloadCodec.class).encode(new Mail("a"))).willReturn(new byte[] { 1 });

			long id = context.getBean(JobTenants.class).callAs("acme", () -> jobs.enqueue(new Mail("a"))).id();

			assertThat(jobs.find(id).orElseThrow()).extracting(Job::tenant, Job::payload)
				.containsExactly("acme", new JobPayload(new byte[] { 1 }));
			assertThatThrownBy(() -> jobs.enqueue(new Mail("not stubbed"))).isInstanceOf(InvalidJobException.class)
				.hasMessageContaining("PayloadCodec returned null");
		}

	}

	@Nested
	@AutoConfigureTestJobs(schema = "pgbroker")
	@MockitoBean(enforceOverride = true, types = { JobTenants.class, JobListenerContainerRegistry.class })
	@MockitoSpyBean(
			types = { JobTemplate.class, JobAdmin.class, JobSchedules.class, JobGroups.class, PayloadCodec.class })
	class TestKit {

		@Test
		void jobsRunBesideMocksAndThroughSpies(ApplicationContext context) {
			JobTemplate jobs = context.getBean(JobTemplate.class);
			long id = jobs.enqueue(JobRequest.of(new Mail("a"))).id();

			context.getBean(TestJobs.class).drain();

			verify(jobs).enqueue(JobRequest.of(new Mail("a")));
			assertThat(context.getBean(JobAdmin.class).inspect(id).orElseThrow().job().state())
				.isEqualTo(JobState.SUCCEEDED);
		}

	}

	@JobType("mail")
	record Mail(String to) {
	}

	static class Handlers {

		@JobHandler
		void send(Mail mail) {
		}

		@ScheduledJob(name = "report", cron = "@yearly", zone = "UTC")
		void report() {
		}

	}

}
