package io.pgbroker.autoconfigure;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobKey;
import io.pgbroker.JobType;
import io.pgbroker.ScheduledJob;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.javapoet.ClassName;
import org.springframework.util.ClassUtils;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

class RuntimeHintsTests {

	private static final RuntimeHints hints = new RuntimeHints();

	@BeforeAll
	static void processAheadOfTime() {
		try (GenericApplicationContext context = new GenericApplicationContext()) {
			context.registerBean("handlers", Handlers.class);
			AutoConfigurationPackages.register(context, RuntimeHintsTests.class.getPackageName());
			new ApplicationContextAotGenerator().processAheadOfTime(context, new DefaultGenerationContext(
					new NameGenerator(ClassName.get("shop", "Shop")), new InMemoryGeneratedFiles(), hints));
		}
	}

	@Test
	void everyResourceOfTheLibraryIsKept() throws IOException {
		Path root = Path.of("target/classes");
		try (Stream<Path> files = Files.walk(root.resolve("io"))) {
			assertThat(files.filter(Files::isRegularFile)
				.map((file) -> root.relativize(file).toString().replace('\\', '/'))
				.filter((name) -> !name.endsWith(".class"))).contains("io/pgbroker/schema/changelog.yaml")
				.allSatisfy((name) -> assertThat(resource().forResource(name)).as(name).accepts(hints));
		}
	}

	@ParameterizedTest
	@CsvSource({ "Handlers, pay", "Handlers, report", "Handlers, index", "Generic, handle" })
	void handlersCanBeCalled(String type, String method) throws ClassNotFoundException {
		assertCallable(getClass().getName() + "$" + type, method);
	}

	@ParameterizedTest
	@CsvSource({ "Payment, amount", "Amount, cents", "Receipt, number", "Page, url", "Inherited, text", "Card, digits",
			"OnlyProduced, id" })
	void payloadsAndResultsCanBeBound(String type, String accessor) throws ClassNotFoundException {
		assertCallable(getClass().getName() + "$" + type, accessor);
	}

	@Test
	void aKeyThatIsNoPropertyCanBeRead() {
		assertThat(reflection().onMethodInvocation(OnlyProduced.class, "shard")).accepts(hints);
	}

	@ParameterizedTest
	@CsvSource({ "JobError, message", "JobNode$Queue, types", "JobDetails$Progress, done", "OutboxAdmin$Status, lag",
			"JobPayload, text", "internal.job.RunError, stackTrace", "internal.admin.QueueTotals, workers",
			"internal.dashboard.Graph$Box, x", "internal.job.JobRecord, errors",
			"internal.maintenance.JobNodeRecord$QueueRecord, types", "internal.outbox.StatusRecord, lag",
			"internal.job.StoredError, at", "internal.cluster.StoredQueue, types" })
	void theLibrarysOwnRecordsCanBeRead(String type, String accessor) throws ClassNotFoundException {
		assertCallable("io.pgbroker." + type, accessor);
	}

	@Test
	void typesThatAreNamedInTextExist() {
		assertThat(LibraryHints.HIDDEN_TYPES).allMatch((name) -> ClassUtils.isPresent(name, null));
	}

	private static void assertCallable(String type, String method) throws ClassNotFoundException {
		assertThat(reflection().onMethodInvocation(Class.forName(type), method)).accepts(hints);
	}

	abstract static class Generic<T> {

		@JobHandler("inherited")
		void handle(T payload) {
		}

	}

	static class Handlers extends Generic<Inherited> {

		@JobHandler("pay")
		Receipt pay(Payment payment, JobContext context) {
			return new Receipt(1);
		}

		@JobHandler(value = "index", batchSize = 10)
		void index(List<Page> pages) {
		}

		@JobHandler("refund")
		void refund(Means means) {
		}

		@ScheduledJob(name = "report", fixedRate = "1h")
		void report() {
		}

	}

	record Payment(Amount amount) {
	}

	record Amount(long cents) {
	}

	record Receipt(long number) {
	}

	record Page(String url) {
	}

	record Inherited(String text) {
	}

	sealed interface Means {

	}

	record Card(String digits) implements Means {
	}

	@JobType("only-produced")
	record OnlyProduced(long id) {

		@JobKey
		long shard() {
			return this.id % 8;
		}

	}

}
