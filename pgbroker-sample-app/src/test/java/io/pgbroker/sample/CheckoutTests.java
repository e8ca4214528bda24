package io.pgbroker.sample;

import java.time.Duration;

import io.pgbroker.JobState;
import io.pgbroker.test.AutoConfigureTestJobs;
import io.pgbroker.test.TestJobs;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

@SpringBootTest(properties = { "shop.tour=false", "shop.marketing=false" })
@AutoConfigureTestJobs
class CheckoutTests {

	@Autowired
	private Checkout checkout;

	@Autowired
	private TestJobs jobs;

	@Test
	void aPianoIsConfirmedAtTheSecondAttemptAndThenShips() {
		long orderId = this.checkout.place(Product.PIANO, 1).orderId();
		assertThat(this.jobs).hasEnqueued(new ConfirmOrder(orderId));

		this.jobs.drain();
		assertThat(this.jobs).hasJobIn(JobState.BLOCKED, new ShipOrder(orderId, Product.PIANO));

		this.jobs.advance(Duration.ofSeconds(5));
		assertThat(this.jobs).hasJobIn(JobState.SUCCEEDED, new ShipOrder(orderId, Product.PIANO));
	}

	@Test
	void anOrderThatIsOutOfStockEnqueuesNothing() {
		assertThatExceptionOfType(OutOfStockException.class).isThrownBy(() -> this.checkout.place(Product.LAMP, 1));
		assertThat(this.jobs).hasNotEnqueued(ConfirmOrder.class);
	}

}
