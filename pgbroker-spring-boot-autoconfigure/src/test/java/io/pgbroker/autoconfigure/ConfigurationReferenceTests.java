package io.pgbroker.autoconfigure;

import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

import org.junit.jupiter.api.Test;

import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.bind.Name;
import org.springframework.core.ResolvableType;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Compares the table in {@code docs/configuration.md} with {@link PgBrokerProperties}.
 */
class ConfigurationReferenceTests {

	private static final Pattern CODE = Pattern.compile("`([^`]+)`");

	private final Map<String, String> declared = new TreeMap<>();

	private final Map<String, String> documented = new TreeMap<>();

	ConfigurationReferenceTests() throws IOException, ReflectiveOperationException {
		declare("", PgBrokerProperties.class);
		Files.readAllLines(Path.of("../docs/configuration.md"))
			.stream()
			.filter((line) -> line.startsWith("| `"))
			.forEach((line) -> document(line.split("\\|", -1)));
	}

	@Test
	void everyPropertyIsInTheReference() {
		assertThat(this.documented.keySet()).containsAll(this.declared.keySet());
	}

	@Test
	void everyEntryOfTheReferenceIsAProperty() {
		assertThat(this.declared.keySet()).containsAll(this.documented.keySet());
	}

	@Test
	void theReferenceGivesTheDeclaredDefaults() {
		this.declared.forEach((name, value) -> {
			if (!value.isEmpty()) {
				assertThat(this.documented.get(name)).as(name).isEqualTo(value);
			}
		});
	}

	private void declare(String prefix, Class<?> group) throws ReflectiveOperationException {
		RecordComponent[] components = group.getRecordComponents();
		Class<?>[] types = Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new);
		for (int i = 0; i < components.length; i++) {
			Name renamed = group.getDeclaredField(components[i].getName()).getAnnotation(Name.class);
			String name = prefix + ((renamed != null) ? renamed.value()
					: DataObjectPropertyName.toDashedForm(components[i].getName()));
			if (types[i].isRecord()) {
				declare(name + ".", types[i]);
			}
			else if (types[i] == Map.class) {
				declare(name + ".<>.", ResolvableType.forType(components[i].getGenericType()).getGeneric(1).toClass());
			}
			else {
				DefaultValue value = group.getDeclaredConstructor(types).getParameters()[i]
					.getAnnotation(DefaultValue.class);
				this.declared.put(name,
						(value != null) ? String.join(",", value.value()) : (types[i] == boolean.class) ? "false" : "");
			}
		}
	}

	/**
	 * A row names one property, or siblings as in {@code a.b, .c}. If its name ends in
	 * {@code *}, its last cell lists the keys.
	 */
	private void document(String[] cells) {
		List<String> names = code(cells[1].replaceAll("\\[?<\\w+>]?", "<>"));
		String group = names.get(0).substring(0, names.get(0).lastIndexOf('.') + 1);
		for (String key : names.get(0).endsWith("*") ? code(cells[3]) : names) {
			this.documented.put(group + key.substring(key.lastIndexOf('.') + 1), cells[2].replace("`", "").strip());
		}
	}

	private static List<String> code(String cell) {
		return CODE.matcher(cell).results().map((match) -> match.group(1)).toList();
	}

}
