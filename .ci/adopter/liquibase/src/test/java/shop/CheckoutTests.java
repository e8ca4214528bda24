package shop;

import io.pgbroker.JobState;
import io.pgbroker.test.AutoConfigureTestJobs;
import io.pgbroker.test.TestJobs;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

import static org.assertj.core.api.Assertions.assertThat;

@SpringBootTest
@AutoConfigureTestJobs
class CheckoutTests {

	@Test
	void anOrderIsConfirmed(@Autowired Checkout checkout, @Autowired TestJobs jobs) {
		Checkout.ConfirmOrder job = new Checkout.ConfirmOrder(checkout.place());
		assertThat(jobs).hasJobIn(JobState.READY, job);
		jobs.drain();
		assertThat(jobs).hasJobIn(JobState.SUCCEEDED, job);
	}

}
