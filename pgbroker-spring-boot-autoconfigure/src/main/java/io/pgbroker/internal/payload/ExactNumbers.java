package io.pgbroker.internal.payload;

import java.math.BigInteger;
import java.util.Set;

import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.jdk.NumberDeserializers;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.jsontype.TypeDeserializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.util.ClassUtil;

import org.springframework.util.ClassUtils;

/**
 * Reads numbers without dropping a digit.
 */
final class ExactNumbers {

	private static final Set<Class<?>> WHOLE = Set.of(Byte.class, Short.class, Integer.class, Long.class,
			BigInteger.class);

	private ExactNumbers() {
	}

	static JacksonModule module() {
		return new SimpleModule(ExactNumbers.class.getName()).addDeserializer(Number.class, new AnyNumber())
			.setDeserializerModifier(new ValueDeserializerModifier() {
				@Override
				public ValueDeserializer<?> modifyDeserializer(DeserializationConfig config,
						BeanDescription.Supplier bean, ValueDeserializer<?> deserializer) {
					return (WHOLE.contains(ClassUtils.resolvePrimitiveIfNecessary(bean.getBeanClass()))
							&& ClassUtil.isJacksonStdImpl(deserializer)) ? new WholeNumber(deserializer) : deserializer;
				}
			});
	}

	/**
	 * For a {@code Number} or an {@code Object}: a {@code Double} if that prints as what
	 * was stored, and otherwise a {@code BigDecimal}.
	 */
	private static final class AnyNumber extends ValueDeserializer<Number> {

		@Override
		public Number deserialize(JsonParser parser, DeserializationContext context) {
			if (!parser.hasToken(JsonToken.VALUE_NUMBER_FLOAT)
					|| context.isEnabled(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)) {
				return (Number) NumberDeserializers.NumberDeserializer.instance.deserialize(parser, context);
			}
			String text = parser.getString();
			double rounded = Double.parseDouble(text);
			if (Double.toString(rounded).equals(text)) {
				return rounded;
			}
			return parser.getDecimalValue();
		}

		/**
		 * A number has no room for the name of its class.
		 */
		@Override
		public Object deserializeWithType(JsonParser parser, DeserializationContext context, TypeDeserializer types) {
			return parser.currentToken().isNumeric() ? deserialize(parser, context)
					: types.deserializeTypedFromScalar(parser, context);
		}

	}

	/**
	 * Jackson would read 19.99 as 19.
	 */
	private static final class WholeNumber extends DelegatingDeserializer {

		WholeNumber(ValueDeserializer<?> delegate) {
			super(delegate);
		}

		@Override
		protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> delegate) {
			return new WholeNumber(delegate);
		}

		@Override
		public Object deserialize(JsonParser parser, DeserializationContext context) {
			if (parser.hasToken(JsonToken.VALUE_NUMBER_FLOAT)
					&& parser.getDecimalValue().stripTrailingZeros().scale() > 0) {
				return context.reportInputMismatch(this, "The stored number has a fraction, which a %s cannot hold.",
						handledType().getName());
			}
			return super.deserialize(parser, context);
		}

	}

}
