package io.pgbroker.internal.payload;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

import org.springframework.util.FileSystemUtils;

import static org.assertj.core.api.Assertions.assertThat;

class GeneratedPayloadTests {

	private static final int CLASSES = 25;

	@Property(tries = 4, seed = "20270102", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
	void anyClassArrivesAsItWasSentWhateverTheSettingsOfItsProducerAndItsWorker(@ForAll long seed,
			@ForAll("settings") String[] producerSettings, @ForAll("settings") String[] workerSettings)
			throws Exception {
		Path folder = Files.createTempDirectory("payloads");
		try (TestCluster cluster = new TestCluster()) {
			Class<?> generated = new GeneratedClasses(seed).compile(CLASSES, folder);
			List<?> values = (List<?>) generated.getMethod("values").invoke(null);
			List<EnqueuedJob> jobs = cluster.producer(producerSettings)
				.jobs()
				.enqueueAll(
						IntStream.range(0, CLASSES).mapToObj((i) -> Receiver.request("" + i, values.get(i))).toList());
			TestNode worker = cluster.node(generated).with(workerSettings).start();
			for (int i = 0; i < CLASSES; i++) {
				long id = jobs.get(i).id();
				assertThat(Receiver.of(worker, id)).as(worker.job(id).payload().text()).isEqualTo(values.get(i));
			}
		}
		finally {
			FileSystemUtils.deleteRecursively(folder);
		}
	}

	@Provide
	Arbitrary<String[]> settings() {
		return Combinators.combine(
				Arbitraries.of("LOWER_CAMEL_CASE", "SNAKE_CASE", "UPPER_SNAKE_CASE", "KEBAB_CASE", "LOWER_DOT_CASE"),
				Arbitraries.of("always", "non_null", "non_empty", "non_default"),
				Arbitraries
					.subsetOf("date-format=yyyy-MM-dd", "time-zone=America/Chicago", "use-jackson2-defaults=true",
							"visibility.getter=none", "datatype.datetime.write-dates-as-timestamps=true",
							"datatype.datetime.write-date-timestamps-as-nanoseconds=false",
							"datatype.enum.write-enums-using-index=true", "json.write.write-numbers-as-strings=true",
							"write.write-bigdecimal-as-plain=true", "serialization.write-empty-json-arrays=false",
							"serialization.write-single-elem-arrays-unwrapped=true",
							"deserialization.fail-on-unknown-properties=true",
							"deserialization.fail-on-null-creator-properties=true")
					.ofMinSize(4))
			.as((naming, inclusion, others) -> Stream
				.concat(Stream.of("property-naming-strategy=" + naming, "default-property-inclusion=" + inclusion),
						others.stream())
				.map((setting) -> "spring.jackson." + setting)
				.toArray(String[]::new));
	}

}
