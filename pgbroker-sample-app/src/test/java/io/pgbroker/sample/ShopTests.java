package io.pgbroker.sample;

import java.time.Duration;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariDataSource;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.sample.ShopController.JobSummary;
import io.pgbroker.sample.ShopController.NewOrder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.web.servlet.client.RestTestClient;
import org.springframework.test.web.servlet.client.RestTestClient.ResponseSpec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * The shop's story, over real HTTP and PostgreSQL.
 */
@SpringBootTest(webEnvironment = WebEnvironment.RANDOM_PORT, properties = "shop.marketing=false")
@ExtendWith(OutputCaptureExtension.class)
class ShopTests {

	private final RestTestClient http;

	ShopTests(@LocalServerPort int port) {
		this.http = RestTestClient.bindToServer().baseUrl("http://127.0.0.1:" + port).build();
	}

	@Test
	void theConsoleTellsTheStory(CapturedOutput console) {
		// The sales report's jobs take ids too.
		assertThat(console.getOut().replaceAll("job \\d+", "job N")).containsSubsequence(
				"order 1 is confirmed, job N is SUCCEEDED", "order 2 does not exist, job N does not exist",
				"order 3 is confirmed, job N is SUCCEEDED after [The bank is still reviewing order 3]",
				"Customer 2 gets a book on Mondays at nine in Asia/Tokyo, next at", "T00:00:00Z",
				"The dashboard is at http://127.0.0.1:");
		get("/pgbroker").expectStatus().isOk();
		await().atMost(Duration.ofSeconds(30))
			.until(() -> console.getOut().matches("(?s).*Sales report for \\S+0Z: .*"));
	}

	@Test
	void aSubscriptionPlacesOrders(@Autowired JobSchedules schedules, @Autowired Orders orders) {
		long before = orders.countConfirmed();
		assertThat(schedules.trigger("subscription.1")).isPresent();
		await().atMost(Duration.ofSeconds(30)).until(() -> orders.countConfirmed() > before);
	}

	@Test
	void aJobCommitsWithItsOrderAndConfirmsIt() {
		Receipt receipt = place(Product.BOOK);
		JobSummary job = awaitSuccess(receipt);
		assertThat(job.type()).isEqualTo("order.confirm");
		assertThat(job.key()).isEqualTo(String.valueOf(receipt.orderId()));
		assertThat(job.attempt()).isEqualTo(1);
		assertConfirmed(receipt, Product.BOOK);
	}

	@Test
	void anOrderThatRollsBackLeavesNoJob() {
		Refusal refusal = body(post(new NewOrder(Product.LAMP, 2)), HttpStatus.CONFLICT, Refusal.class);
		assertThat(refusal.detail()).isEqualTo("LAMP is out of stock");
		get("/orders/" + refusal.rolledBack().orderId()).expectStatus().isNotFound();
		get("/jobs/" + refusal.rolledBack().jobId()).expectStatus().isNotFound();
	}

	@Test
	void aPaidOrderShipsAndADeclinedOneIsUndone(@Autowired JdbcClient jdbc, CapturedOutput console) {
		long paid = place(Product.BOOK).orderId();
		place(Product.YACHT);
		await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
			assertThat(console.getOut()).contains("ships order " + paid + ", paid with payment-" + paid);
			assertThat(jdbc.sql("select units from shop.stock where product = 'YACHT'").query(Integer.class).single())
				.isEqualTo(100);
			assertThat(
					jdbc.sql("select cancelled from pgbroker.history where key = 'YACHT'").query(Boolean.class).list())
				.containsExactly(true, true);
		});
	}

	@Test
	void aJobThatFailsIsRetried() {
		Receipt receipt = place(Product.PIANO);
		JobSummary job = awaitSuccess(receipt);
		assertThat(job.attempt()).isEqualTo(2);
		assertThat(job.errors()).containsExactly("The bank is still reviewing order " + receipt.orderId());
		assertConfirmed(receipt, Product.PIANO);
	}

	@ParameterizedTest
	@ValueSource(strings = { "", "null", "{", "[]", "{}", "{'product':'BOOK'}", "{'quantity':1}",
			"{'product':'SOFA','quantity':1}", "{'product':0,'quantity':1}", "{'product':'BOOK','quantity':0}",
			"{'product':'BOOK','quantity':101}", "{'product':'BOOK','quantity':1.5}",
			"{'product':'BOOK','quantity':'many'}" })
	void aBadOrderIsToldWhatAGoodOneLooksLike(String json) {
		Refusal refusal = body(post(json.replace('\'', '"')), HttpStatus.BAD_REQUEST, Refusal.class);
		assertThat(refusal.detail()).contains("'product' out of [BOOK, LAMP, PIANO, YACHT]",
				"'quantity' from 1 to 100");
	}

	@ParameterizedTest
	@ValueSource(strings = { "/orders/first", "/jobs/first" })
	void anIdMustBeANumber(String path) {
		assertThat(body(get(path), HttpStatus.BAD_REQUEST, Refusal.class).detail()).contains("'id'", "'first'");
	}

	@ParameterizedTest
	@CsvSource({ "fsync, on", "synchronous_commit, on", "listen_addresses, 127.0.0.1" })
	void theEmbeddedServerIsDurableAndLocal(String setting, String value, @Autowired JdbcClient jdbc) {
		assertThat(jdbc.sql("select current_setting(?)").param(setting).query(String.class).single()).isEqualTo(value);
	}

	@Test
	void theShopGetsBootsOrdinaryPool(@Autowired DataSource dataSource) {
		assertThat(dataSource).isInstanceOf(HikariDataSource.class);
	}

	private Receipt place(Product product) {
		return body(post(new NewOrder(product, 2)), HttpStatus.CREATED, Receipt.class);
	}

	private JobSummary awaitSuccess(Receipt receipt) {
		return await().atMost(Duration.ofSeconds(30))
			.until(() -> body(get("/jobs/" + receipt.jobId()), HttpStatus.OK, JobSummary.class),
					(job) -> job.state() == JobState.SUCCEEDED);
	}

	private void assertConfirmed(Receipt receipt, Product product) {
		assertThat(body(get("/orders/" + receipt.orderId()), HttpStatus.OK, Order.class))
			.isEqualTo(new Order(receipt.orderId(), product, 2, true));
	}

	private ResponseSpec post(Object order) {
		return this.http.post().uri("/orders").contentType(MediaType.APPLICATION_JSON).body(order).exchange();
	}

	private ResponseSpec get(String path) {
		return this.http.get().uri(path).exchange();
	}

	private static <T> T body(ResponseSpec response, HttpStatus status, Class<T> type) {
		return response.expectStatus().isEqualTo(status).expectBody(type).returnResult().getResponseBody();
	}

	record Refusal(String detail, Receipt rolledBack) {
	}

}
