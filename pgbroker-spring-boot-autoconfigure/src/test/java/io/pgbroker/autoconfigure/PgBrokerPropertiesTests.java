package io.pgbroker.autoconfigure;

import java.lang.reflect.RecordComponent;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

import io.pgbroker.internal.schema.MigrationMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.bind.Name;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.unit.DataSize;

import static org.assertj.core.api.Assertions.assertThat;

class PgBrokerPropertiesTests {

	private final ApplicationContextRunner runner = new ApplicationContextRunner().withUserConfiguration(Binding.class);

	@Test
	void defaultsAreAsDocumented() {
		PgBrokerProperties properties = bind();
		assertThat(properties.schema()).isEqualTo("pgbroker");
		assertThat(properties.directUrl()).isNull();
		assertThat(properties.maxPayloadSize()).isEqualTo(DataSize.ofMegabytes(1));
		assertThat(properties.retention()).hasHours(72);
		assertThat(properties.migration().mode()).isEqualTo(MigrationMode.MIGRATE);
		assertThat(properties.worker()).isEqualTo(new PgBrokerProperties.Worker(true, true, Duration.ofSeconds(30),
				Duration.ofSeconds(1), Duration.ofSeconds(20)));
		assertThat(properties.notifications().throttle()).hasMillis(10);
		assertThat(properties.queues()).isEmpty();
		assertThat(properties.handlers()).isEmpty();
	}

	@ParameterizedTest
	@ValueSource(strings = { "90s", "90S", "90000ms", "90 seconds", "1.5m", "1m 30s", "1m30s", "PT1M30S", "${spelt}" })
	void durationsAreReadInEverySpellingAtEveryLevel(String text) {
		PgBrokerProperties properties = bind("spelt=90 sec", "pgbroker.retention=" + text,
				"pgbroker.worker.pollInterval=" + text, "pgbroker.notify.throttle=" + text,
				"pgbroker.handlers.[order.confirm].timeout=" + text);
		assertThat(List.of(properties.retention(), properties.worker().pollInterval(),
				properties.notifications().throttle(), properties.handlers().get("order.confirm").timeout()))
			.containsOnly(Duration.ofSeconds(90));
		assertThat(properties.worker().lease()).hasSeconds(30);
	}

	@Test
	void applicationsOwnDurationsAreReadAsBootReadsThem() {
		this.runner.withPropertyValues("shop.patience=250")
			.run((context) -> assertThat(context.getBean(Shop.class).patience()).hasMillis(250));
	}

	@Test
	void metadataNamesAndDescribesEveryProperty() throws Exception {
		Path classes = Path.of(PgBrokerProperties.class.getProtectionDomain().getCodeSource().getLocation().toURI());
		List<JsonNode> properties = JsonMapper.shared()
			.readTree(classes.resolve("META-INF/spring-configuration-metadata.json"))
			.get("properties")
			.valueStream()
			.filter((property) -> !property.get("name").asString().startsWith("management.endpoint."))
			.toList();
		assertThat(properties.stream().map((property) -> property.get("name").asString()))
			.contains("pgbroker.notify.throttle", "pgbroker.worker.poll-interval")
			.containsExactlyInAnyOrderElementsOf(names("pgbroker", PgBrokerProperties.class).toList());
		assertThat(properties).allSatisfy(
				(property) -> assertThat(property.path("description").asString("")).as("%s", property).endsWith("."));
		String[] defaults = properties.stream()
			.filter((property) -> property.has("defaultValue"))
			.map((property) -> property.get("name").asString() + "=" + property.get("defaultValue").asString())
			.toArray(String[]::new);
		assertThat(bind(defaults)).isEqualTo(bind());
	}

	private static Stream<String> names(String name, Class<?> type) {
		return type.isRecord()
				? Stream.of(type.getRecordComponents()).flatMap((part) -> names(name + "." + key(part), part.getType()))
				: Stream.of(name);
	}

	private static String key(RecordComponent part) {
		Name name = ReflectionUtils.findField(part.getDeclaringRecord(), part.getName()).getAnnotation(Name.class);
		return (name != null) ? name.value() : DataObjectPropertyName.toDashedForm(part.getName());
	}

	private PgBrokerProperties bind(String... values) {
		AtomicReference<PgBrokerProperties> properties = new AtomicReference<>();
		this.runner.withPropertyValues(values)
			.run((context) -> properties.set(context.getBean(PgBrokerProperties.class)));
		return properties.get();
	}

	@EnableConfigurationProperties({ PgBrokerProperties.class, Shop.class })
	static class Binding {

		@Bean
		static ConfigurationPropertiesBindHandlerAdvisor binding() {
			return PgBrokerAutoConfiguration.pgBrokerPropertyBinding();
		}

	}

	@ConfigurationProperties("shop")
	record Shop(Duration patience) {
	}

}
