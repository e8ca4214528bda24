package io.pgbroker.autoconfigure;

import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

import io.pgbroker.internal.support.Spelling;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.bind.Name;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.Order;
import org.springframework.util.ReflectionUtils;

/**
 * Says what a misspelt key under {@code pgbroker} should have been. Values are left out,
 * since one may hold a password.
 */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class UnknownPropertyFailureAnalyzer extends AbstractFailureAnalyzer<UnboundConfigurationPropertiesException> {

	@Override
	protected @Nullable FailureAnalysis analyze(Throwable failure, UnboundConfigurationPropertiesException cause) {
		List<ConfigurationPropertyName> names = cause.getUnboundProperties()
			.stream()
			.map(ConfigurationProperty::getName)
			.filter(ConfigurationPropertyName.of("pgbroker")::isAncestorOf)
			.toList();
		if (names.isEmpty()) {
			return null;
		}
		return new FailureAnalysis(
				"pgbroker has no property " + names.stream().map(Object::toString).collect(Collectors.joining(", "))
						+ ".",
				names.stream()
					.map((name) -> advice(name, 1, PgBrokerProperties.class))
					.collect(Collectors.joining("\n")),
				cause);
	}

	/**
	 * Follow the name down the records as far as it is right.
	 */
	private static String advice(ConfigurationPropertyName name, int index, Class<?> type) {
		Map<String, RecordComponent> keys = Arrays.stream(type.getRecordComponents())
			.collect(Collectors.toMap(UnknownPropertyFailureAnalyzer::key, (component) -> component));
		String known = "The keys under " + name.chop(index) + " are " + keys.keySet().stream().sorted().toList() + ".";
		if (index >= name.getNumberOfElements()) {
			return known;
		}
		String typed = name.getElement(index, Form.DASHED);
		Optional<String> meant = Spelling.closest(typed, keys.keySet());
		RecordComponent match = meant.filter((key) -> key.replace("-", "").equals(name.getElement(index, Form.UNIFORM)))
			.map(keys::get)
			.orElse(null);
		if (match != null && match.getType().isRecord()) {
			return advice(name, index + 1, match.getType());
		}
		if (match != null && match.getType() == Map.class) {
			if (name.getNumberOfElements() < index + 3) {
				return "Put a name and then a key, as in " + name.chop(index + 1) + ".<name>.<key>.";
			}
			return (name.getNumberOfElements() > index + 3)
					? "Put a name that has dots in brackets, as in " + name.chop(index + 1) + ".[order.confirm]."
					: advice(name, index + 2, ResolvableType.forType(match.getGenericType()).getGeneric(1).toClass());
		}
		if (match != null) {
			return name.chop(index + 1) + " takes a value, and has no keys under it.";
		}
		return meant.map((key) -> "Did you mean '" + key + "' for '" + typed + "'? ").orElse("") + known;
	}

	private static String key(RecordComponent component) {
		Name name = Objects
			.requireNonNull(ReflectionUtils.findField(component.getDeclaringRecord(), component.getName()))
			.getAnnotation(Name.class);
		return (name != null) ? name.value() : DataObjectPropertyName.toDashedForm(component.getName());
	}

}
