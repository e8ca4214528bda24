package io.pgbroker.sample;

import java.time.Duration;

import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.sample.ShopController.NewOrder;
import io.pgbroker.test.AutoConfigureTestJobs;
import io.pgbroker.test.TestJobs;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.http.MediaType;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.web.servlet.client.RestTestClient;
import org.springframework.test.web.servlet.client.RestTestClient.ResponseSpec;
import org.springframework.web.context.WebApplicationContext;

import static org.assertj.core.api.Assertions.assertThat;

@SpringBootTest(properties = { "shop.tour=false", "shop.marketing=false" })
@AutoConfigureTestJobs
class ApprovalTests {

	private final RestTestClient http;

	@Autowired
	private TestJobs jobs;

	@Autowired
	private JdbcClient jdbc;

	ApprovalTests(WebApplicationContext context) {
		this.http = RestTestClient.bindToApplicationContext(context).build();
	}

	@BeforeEach
	void pauseTheReportThatWouldRunEveryTenSeconds(@Autowired JobSchedules schedules) {
		schedules.pause("sales-report");
	}

	@Test
	void aLargeOrderShipsOnceItIsApprovedOverHttp() {
		Receipt receipt = place(10);
		this.jobs.advance(Duration.ofDays(1));
		assertThat(this.jobs).hasNotEnqueued(ConfirmOrder.class);

		decide(receipt, "approve").expectStatus().isAccepted();
		this.jobs.drain();
		assertThat(this.jobs).hasJobIn(JobState.SUCCEEDED, new ShipOrder(receipt.orderId(), Product.BOOK));
		decide(receipt, "reject").expectStatus().isNotFound();
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void theGoodsGoBackAfterARejectionOrSilence(boolean rejected) {
		int before = booksInStock();
		Receipt receipt = place(10);
		this.jobs.drain();
		assertThat(booksInStock()).isEqualTo(before - 10);

		if (rejected) {
			decide(receipt, "reject").expectStatus().isAccepted();
		}
		this.jobs.advance(Duration.ofDays(rejected ? 0 : 2));
		assertThat(booksInStock()).isEqualTo(before);
		assertThat(this.jobs).hasNotEnqueued(ConfirmOrder.class);
	}

	@Test
	void aSmallOrderHasNoApproval() {
		decide(place(9), "approve").expectStatus().isNotFound();
		assertThat(this.jobs).hasNotEnqueued(ApproveOrder.class);
	}

	@Test
	void anOrderThatNobodyApprovesIsUndoneAfterTwoDays() {
		ApproveOrder order = placeLargeOrder();
		this.jobs.advance(Duration.ofHours(47));
		assertThat(this.jobs).hasJobIn(JobState.BLOCKED, order);

		this.jobs.advance(Duration.ofHours(1));
		assertThat(this.jobs).hasJobIn(JobState.SUCCEEDED, order).hasNotEnqueued(ConfirmOrder.class);
	}

	@Test
	void anApprovedOrderIsConfirmed() {
		ApproveOrder order = placeLargeOrder();
		this.jobs.signal(order, "decision", Decision.APPROVED);
		this.jobs.drain();
		assertThat(this.jobs).hasJobIn(JobState.SUCCEEDED, new ConfirmOrder(order.orderId()));
	}

	private ApproveOrder placeLargeOrder() {
		return new ApproveOrder(place(10).orderId(), Product.BOOK, 10);
	}

	private Receipt place(int books) {
		return this.http.post()
			.uri("/orders")
			.contentType(MediaType.APPLICATION_JSON)
			.body(new NewOrder(Product.BOOK, books))
			.exchange()
			.expectStatus()
			.isCreated()
			.expectBody(Receipt.class)
			.returnResult()
			.getResponseBody();
	}

	private ResponseSpec decide(Receipt receipt, String decision) {
		return this.http.post().uri("/orders/{id}/{decision}", receipt.orderId(), decision).exchange();
	}

	private int booksInStock() {
		return this.jdbc.sql("select units from shop.stock where product = 'BOOK'").query(Integer.class).single();
	}

}
