package io.pgbroker.internal.payload;

import java.util.function.Supplier;

import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonPOJOBuilder;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.bean.BeanDeserializerBase;
import tools.jackson.databind.deser.bean.BuilderBasedDeserializer;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.util.NameTransformer;

import org.springframework.util.function.SingletonSupplier;

/**
 * Has a class read its JSON object through a {@link FieldMatchingParser}.
 */
final class FieldMatchingDeserializer extends DelegatingDeserializer {

	private final Supplier<FieldNames> names;

	private final boolean keepsUnknownFields;

	private FieldMatchingDeserializer(ValueDeserializer<?> delegate, Supplier<FieldNames> names,
			boolean keepsUnknownFields) {
		super(delegate);
		this.names = names;
		this.keepsUnknownFields = keepsUnknownFields;
	}

	static ValueDeserializerModifier aroundBeans(Mappings mappings) {
		return new ValueDeserializerModifier() {
			@Override
			public ValueDeserializer<?> modifyDeserializer(DeserializationConfig config,
					BeanDescription.Supplier description, ValueDeserializer<?> deserializer) {
				if (!(deserializer instanceof BeanDeserializerBase bean)
						|| bean.getValueInstantiator().canCreateUsingDelegate()) {
					return deserializer;
				}
				BeanDescription read = description.get();
				JavaType type = (bean instanceof BuilderBasedDeserializer) ? builtBy(read) : read.getType();
				return new FieldMatchingDeserializer(bean,
						SingletonSupplier.of(() -> new FieldNames(mappings, config, type, read))::obtain,
						read.findAnySetterAccessor() != null);
			}
		};
	}

	private static JavaType builtBy(BeanDescription builder) {
		JsonPOJOBuilder options = builder.getClassAnnotations().get(JsonPOJOBuilder.class);
		return builder
			.findMethod((options != null) ? options.buildMethodName() : JsonPOJOBuilder.DEFAULT_BUILD_METHOD, null)
			.getType();
	}

	FieldNames names() {
		return this.names.get();
	}

	@Override
	protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> delegate) {
		return new FieldMatchingDeserializer(delegate, this.names, this.keepsUnknownFields);
	}

	/**
	 * The fields of an unwrapped value are matched with those of its owner.
	 */
	@Override
	@SuppressWarnings("unchecked")
	public ValueDeserializer<Object> unwrappingDeserializer(DeserializationContext context, NameTransformer prefix) {
		return (ValueDeserializer<Object>) getDelegatee().unwrappingDeserializer(context, prefix);
	}

	@Override
	public Object deserialize(JsonParser parser, DeserializationContext context) {
		if (!parser.hasToken(JsonToken.START_OBJECT) && !parser.hasToken(JsonToken.PROPERTY_NAME)) {
			return super.deserialize(parser, context);
		}
		return super.deserialize(
				FieldMatchingParser.over(parser, handledType(), this.names.get(), this.keepsUnknownFields), context);
	}

}
