package io.pgbroker.autoconfigure;

import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.internal.support.Durations;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.core.convert.ConversionFailedException;
import org.springframework.util.ObjectUtils;
import org.springframework.util.unit.DataSize;

/**
 * Reads the durations under {@code pgbroker} as those in annotations are read, and says
 * what a value that cannot be read should look like. A converter would change the
 * application's own properties too.
 */
final class PropertyBindHandler extends AbstractBindHandler {

	private static final ConfigurationPropertyName PREFIX = ConfigurationPropertyName.of("pgbroker");

	private static final Map<Class<?>, String> EXPECTED = Map.of(Boolean.class, "true or false", Integer.class,
			"a whole number", DataSize.class, "a size such as 512KB or 2MB", Class.class,
			"the full names of classes, such as java.io.IOException");

	PropertyBindHandler(BindHandler parent) {
		super(parent);
	}

	/**
	 * Boot would silently ignore a value given to a group, as in
	 * {@code pgbroker.worker=false}.
	 */
	@Override
	public <T> @Nullable Bindable<T> onStart(ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
		Class<?> type = target.getType().toClass();
		if (PREFIX.isAncestorOf(name) && (type.isRecord() || type == Map.class)) {
			for (ConfigurationPropertySource source : context.getSources()) {
				ConfigurationProperty property = source.getConfigurationProperty(name);
				if (property != null && !ObjectUtils.isEmpty(property.getValue())) {
					throw new UnboundConfigurationPropertiesException(Set.of(property));
				}
			}
		}
		return super.onStart(name, target, context);
	}

	@Override
	public @Nullable Object onSuccess(ConfigurationPropertyName name, Bindable<?> target, BindContext context,
			Object result) {
		Duration duration = read(name, target, context);
		return super.onSuccess(name, target, context, (duration != null) ? duration : result);
	}

	@Override
	public @Nullable Object onFailure(ConfigurationPropertyName name, Bindable<?> target, BindContext context,
			Exception error) throws Exception {
		Duration duration = read(name, target, context);
		if (duration != null) {
			return super.onSuccess(name, target, context, duration);
		}
		if (PREFIX.isAncestorOf(name) && error instanceof ConversionFailedException failure) {
			throw new InvalidSetupException(name + " is '" + failure.getValue() + "'.",
					"Set it to " + expected(failure.getTargetType().getObjectType()) + ".", failure);
		}
		return super.onFailure(name, target, context, error);
	}

	private static String expected(Class<?> type) {
		if (type.isEnum()) {
			return Arrays.stream(type.getEnumConstants())
				.map((constant) -> constant.toString().toLowerCase(Locale.ROOT))
				.collect(Collectors.joining(", ", "one of ", ""));
		}
		return EXPECTED.getOrDefault(type, "a " + type.getSimpleName());
	}

	private static @Nullable Duration read(ConfigurationPropertyName name, Bindable<?> target, BindContext context) {
		ConfigurationProperty property = context.getConfigurationProperty();
		if (property == null || !PREFIX.isAncestorOf(name) || target.getType().toClass() != Duration.class) {
			return null;
		}
		try {
			return Durations.parse(context.getBinder().bind(name, Bindable.of(String.class)).get());
		}
		catch (IllegalArgumentException ex) {
			throw new InvalidSetupException(name + " is not valid: " + ex.getMessage(),
					"Set it to a duration with a unit, such as 30s.");
		}
	}

}
