package io.pgbroker.internal.handler;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobListenerContainer;
import io.pgbroker.JobListenerContainerRegistry;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.JobTemplate;
import io.pgbroker.JobType;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

@ExtendWith(OutputCaptureExtension.class)
class HandlerDiscoveryTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@ParameterizedTest
	@CsvSource({ "true, true", "true, false", "false, true", "false, false" })
	void handlerThatInjectsTheTemplateRunsThroughItsProxy(boolean lazy, boolean classProxy, CapturedOutput output) {
		TestNode node = this.cluster.node(Greeter.class, Untouched.class)
			.with("spring.main.lazy-initialization=" + lazy, "spring.aop.proxy-target-class=" + classProxy)
			.start();
		assertThat(node.awaitState(node.jobs().enqueue(new Greeting("Ada")).id(), JobState.SUCCEEDED).errors())
			.isEmpty();
		assertThat(this.cluster.database().count("pgbroker.job WHERE type = 'greeted.Ada'")).isOne();
		assertThat(node.context().getBeanFactory().containsSingleton("handlerDiscoveryTests.Untouched"))
			.isEqualTo(!lazy);
		assertThat(output).doesNotContain("not eligible for getting processed");
	}

	@Test
	void scopedHandlerCompletesInItsTransaction() {
		this.cluster.database().keepCompletions();
		TestNode node = this.cluster.node(Scoped.class).start();
		node.awaitState(node.enqueue("scoped"), JobState.SUCCEEDED);
		assertThat(this.cluster.database().count("pgbroker.job j, completion c WHERE j.xmin = c.xmin")).isOne();
	}

	@Test
	void jobsStoredUnderAnAliasRunToo() {
		TestNode node = this.cluster.node(Greeter.class).start();
		node.awaitState(node.enqueue(JobRequest.of("hello", new Greeting("Ada"))), JobState.SUCCEEDED);
		assertThat(node.container().getTypes()).containsExactly("greet", "hello");
	}

	@Test
	void inheritedGenericHandlerGetsItsSubclassPayload() {
		TestNode node = this.cluster.node(GreetingCollector.class).start();
		node.awaitState(node.jobs().enqueue(new Greeting("Ada")).id(), JobState.SUCCEEDED);
		assertThat(node.bean(GreetingCollector.class).seen).containsExactly(new Greeting("Ada"));
	}

	@Test
	void attributesTakePlaceholdersAndOverridesInAnyLetterCase() {
		TestNode node = this.cluster.node(Placeholders.class)
			.with("mail.queue= Mail ", "pgbroker.queues.MAIL.concurrency=3",
					"pgbroker.handlers.[Report.Build].queue=slow")
			.start();
		JobListenerContainerRegistry registry = node.bean(JobListenerContainerRegistry.class);
		assertThat(registry.getContainers()).extracting(JobListenerContainer::getQueue).containsExactly("mail", "slow");
		assertThat(registry.getContainer("Mail").orElseThrow().getConcurrency()).isEqualTo(3);
		assertThat(registry.getContainer("slow").orElseThrow().getConcurrency()).isEqualTo(10);
		assertThat(registry.getContainer("default")).isEmpty();
	}

	@ParameterizedTest
	@CsvSource({ "Private, is private", "Static, is static", "FinalOnProxy, is final", "Asynchronous, is @Async",
			"ReturnsFuture, returns a CompletableFuture", "Duplicate, handles job type 'greet'",
			"Untyped, has no job type", "TwoPayloads, more than one payload", "BareNumber, timeout '30' has no unit",
			"NoAttempts, maxAttempts is 0", "Unresolved, placeholder 'missing'" })
	void unfitHandlerIsRefusedByName(String name, String problem) throws Exception {
		Class<?> handler = Class.forName(getClass().getName() + "$" + name);
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(() -> this.cluster.node(handler).start())
			.withMessageContainingAll(name + ".handle", problem);
	}

	@Test
	void methodThatAnInterfaceProxyHidesIsRefused() {
		assertThatExceptionOfType(InvalidSetupException.class)
			.isThrownBy(() -> this.cluster.node(Hidden.class).with("spring.aop.proxy-target-class=false").start())
			.withMessageContainingAll("Hidden.handle", "interface");
	}

	@ParameterizedTest
	@CsvSource({ "pgbroker.queues.defalt.concurrency=3, default", "pgbroker.handlers.gret.timeout=1s, greet" })
	void misspeltQueueOrTypeIsRefused(String property, String meant) {
		assertThatExceptionOfType(InvalidSetupException.class)
			.isThrownBy(() -> this.cluster.node(Greeter.class).with(property).start())
			.withMessageContaining("Did you mean '" + meant + "'?");
	}

	@Test
	void settingsForAnotherApplicationsQueueAreReported(CapturedOutput output) {
		this.cluster.node(Greeter.class).with("pgbroker.queues.video.concurrency=3").start();
		assertThat(output).contains("pgbroker.queues.[video] matches no handler");
	}

	@JobType(value = "greet", aliases = "hello")
	record Greeting(String name) {
	}

	static class Greeter implements Consumer<Greeting> {

		private final JobTemplate jobs;

		Greeter(JobTemplate jobs) {
			this.jobs = jobs;
		}

		@Override
		@JobHandler(maxAttempts = 1)
		@Transactional
		public void accept(Greeting greeting) {
			// Throws unless the proxy's advice is around this call.
			TransactionAspectSupport.currentTransactionStatus();
			this.jobs.enqueue(TestNode.request("greeted." + greeting.name()));
		}

	}

	static class Untouched {

	}

	@Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
	static class Scoped {

		@Autowired
		JobTemplate jobs;

		@JobHandler("scoped")
		@Transactional
		public void handle() {
			this.jobs.enqueue(TestNode.request("follow-up"));
		}

	}

	abstract static class Collector<T> {

		final List<T> seen = new CopyOnWriteArrayList<>();

		@JobHandler
		void handle(JobContext context, T payload) {
			this.seen.add(payload);
		}

	}

	static class GreetingCollector extends Collector<Greeting> {

	}

	static class Placeholders {

		@JobHandler(value = "mail.send", queue = "${mail.queue}", timeout = "${mail.timeout:2 Minutes}")
		void send() {
		}

		@JobHandler("report.build")
		void build() {
		}

	}

	static class Private {

		@JobHandler
		@SuppressWarnings("unused")
		private void handle(Greeting greeting) {
		}

	}

	static class Static {

		@JobHandler
		static void handle(Greeting greeting) {
		}

	}

	@Transactional
	static class FinalOnProxy {

		@JobHandler
		public final void handle(Greeting greeting) {
		}

	}

	static class Asynchronous {

		@JobHandler
		@Async
		public void handle(Greeting greeting) {
		}

	}

	static class ReturnsFuture {

		@JobHandler
		CompletableFuture<Void> handle(Greeting greeting) {
			return new CompletableFuture<>();
		}

	}

	static class Duplicate {

		@JobHandler
		void handle(Greeting greeting) {
		}

		@JobHandler("greet")
		void handleToo() {
		}

	}

	static class Untyped {

		@JobHandler
		void handle(String payload) {
		}

	}

	static class TwoPayloads {

		@JobHandler
		void handle(Greeting one, Greeting other) {
		}

	}

	static class BareNumber {

		@JobHandler(timeout = "30")
		void handle(Greeting greeting) {
		}

	}

	static class NoAttempts {

		@JobHandler(maxAttempts = 0)
		void handle(Greeting greeting) {
		}

	}

	static class Unresolved {

		@JobHandler(queue = "${missing}")
		void handle(Greeting greeting) {
		}

	}

	@Transactional
	static class Hidden implements Runnable {

		@JobHandler
		public void handle(Greeting greeting) {
		}

		@Override
		public void run() {
		}

	}

}
