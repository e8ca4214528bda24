package io.pgbroker.internal.payload;

import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.BeanPropertyWriter;
import tools.jackson.databind.ser.ValueSerializerModifier;

/**
 * Erasure hides from Jackson what a generic payload holds, and it then leaves out the ids
 * that {@code @JsonTypeInfo} asks for. The handler's parameter is not erased, and needs
 * them. Written one by one, each by its own class, the values keep their ids.
 */
final class ErasedValueSerializer extends ValueSerializer<Object> {

	private static final ErasedValueSerializer INSTANCE = new ErasedValueSerializer();

	static JacksonModule module() {
		return new SimpleModule(ErasedValueSerializer.class.getName()).addSerializer(Container.class, INSTANCE)
			.setSerializerModifier(new GenericProperties());
	}

	/**
	 * Return what to hand to a mapper that has the {@link #module()}.
	 */
	static Object root(Object payload) {
		return isJdkContainer(payload) ? new Container(payload) : payload;
	}

	private static boolean isJdkContainer(Object value) {
		return (value instanceof Collection || value instanceof Map) && Mappings.isOfJdk(value.getClass());
	}

	@Override
	public void serialize(Object value, JsonGenerator json, SerializationContext context) {
		write((value instanceof Container root) ? root.value() : value, json, context);
	}

	private static void write(@Nullable Object value, JsonGenerator json, SerializationContext context) {
		if (value == null || !isJdkContainer(value)) {
			context.writeValue(json, value);
		}
		else if (value instanceof Map<?, ?> map) {
			json.writeStartObject();
			map.forEach((key, element) -> {
				((key != null) ? context.findKeySerializer(key.getClass(), null)
						: context.findNullKeySerializer(context.constructType(Object.class), null))
					.serialize(key, json, context);
				write(element, json, context);
			});
			json.writeEndObject();
		}
		else {
			json.writeStartArray();
			((Collection<?>) value).forEach((element) -> write(element, json, context));
			json.writeEndArray();
		}
	}

	/**
	 * Whether the property is declared with a type variable, as {@code List<T>} is.
	 */
	static boolean isGeneric(BeanPropertyWriter property) {
		Member member = (property.getMember() != null) ? property.getMember().getMember() : null;
		return (member instanceof Method getter && hasVariable(getter.getGenericReturnType()))
				|| (member instanceof Field field && hasVariable(field.getGenericType()));
	}

	private static boolean hasVariable(Type type) {
		return type instanceof TypeVariable || (type instanceof ParameterizedType generic
				&& Arrays.stream(generic.getActualTypeArguments()).anyMatch(ErasedValueSerializer::hasVariable));
	}

	private record Container(Object value) {
	}

	/**
	 * Takes over properties such as {@code T} and {@code List<T>}, unless their
	 * annotations say how to write them.
	 */
	private static final class GenericProperties extends ValueSerializerModifier {

		@Override
		public List<BeanPropertyWriter> changeProperties(SerializationConfig config, BeanDescription.Supplier bean,
				List<BeanPropertyWriter> properties) {
			for (BeanPropertyWriter property : properties) {
				if (isErased(property) && !property.hasSerializer() && !property.isUnwrapping()
						&& property.getAnnotation(JsonTypeInfo.class) == null) {
					property.assignSerializer(INSTANCE);
				}
			}
			return properties;
		}

		private static boolean isErased(BeanPropertyWriter property) {
			JavaType content = property.getType();
			while (content.isContainerType()) {
				content = content.getContentType();
			}
			return content.isJavaLangObject() && content.getValueHandler() == null && isGeneric(property);
		}

	}

}
