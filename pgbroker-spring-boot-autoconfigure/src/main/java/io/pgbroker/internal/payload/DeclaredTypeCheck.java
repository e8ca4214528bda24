package io.pgbroker.internal.payload;

import java.io.Serializable;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.AbstractDeserializer;
import tools.jackson.databind.deser.ValueInstantiator;
import tools.jackson.databind.deser.bean.BeanDeserializer;
import tools.jackson.databind.introspect.AnnotatedConstructor;
import tools.jackson.databind.introspect.AnnotatedWithParams;

/**
 * Refuses a value that would be read as another class, because JSON does not say which
 * one it was. Each pair of a declared and an actual class is judged once.
 */
final class DeclaredTypeCheck {

	private static final Set<Class<?>> JSON_SCALARS = Set.of(String.class, Boolean.class, Byte.class, Short.class,
			Integer.class, Long.class, BigInteger.class, Float.class, Double.class, BigDecimal.class);

	private final Mappings mappings;

	private final SealedFamilies families;

	private final Map<Pair, Boolean> arrives = new ConcurrentHashMap<>();

	DeclaredTypeCheck(Mappings mappings, SealedFamilies families) {
		this.mappings = mappings;
		this.families = families;
	}

	/**
	 * Whether a value of the declared type can be of a class that would not arrive.
	 */
	static boolean isNeededFor(JavaType declared) {
		JavaType content = Mappings.innermost(declared);
		Class<?> held = content.getRawClass();
		return isUntyped(content)
				|| !(Modifier.isFinal(held.getModifiers()) || held.isEnum() || Mappings.isOfJdk(held));
	}

	/**
	 * Jackson reads a {@code Serializable} as it does an {@code Object}.
	 */
	private static boolean isUntyped(JavaType declared) {
		return declared.isJavaLangObject() || declared.hasRawClass(Serializable.class);
	}

	/**
	 * Check a whole payload or result. One that is read as a map or list of
	 * {@code Object} is a JSON document, and may be made of anything.
	 */
	void checkRoot(JavaType declared, Object value) {
		if (!declared.hasRawClass(value.getClass()) && !isUntyped(Mappings.innermost(declared))) {
			check(declared, value, "");
		}
	}

	/**
	 * Check a value, and the elements that it holds.
	 * @param place where it is, for the error
	 */
	void check(JavaType declared, @Nullable Object value, String place) {
		if (value == null || (isUntyped(declared) && JSON_SCALARS.contains(value.getClass()))) {
			return;
		}
		JavaType content = isUntyped(declared) ? declared : declared.getContentType();
		Collection<?> elements = (content != null) ? elements(declared, value) : null;
		if (content != null && elements != null) {
			elements.forEach((element) -> check(content, element, place));
		}
		else if (!declared.hasRawClass(value.getClass()) && !arrives(declared, value)) {
			throw new IllegalArgumentException("A " + value.getClass().getName() + place + " would not arrive as one, "
					+ "since it is declared as " + declared.getRawClass().getName() + ". "
					+ (isUntyped(declared)
							? "That can hold only text, numbers, booleans, lists, and maps whose keys are text: declare its class, or convert it."
							: "Declare its own class, or make both part of one sealed family."));
		}
	}

	private static @Nullable Collection<?> elements(JavaType declared, Object value) {
		if (value instanceof Map<?, ?> map) {
			boolean keysChange = isUntyped(declared) && !map.keySet().stream().allMatch(String.class::isInstance);
			return keysChange ? null : map.values();
		}
		if (isUntyped(declared)) {
			return (value instanceof List<?> list) ? list : null;
		}
		if (value instanceof Optional<?> optional) {
			return optional.stream().toList();
		}
		return (value instanceof Collection<?> collection) ? collection
				: (value instanceof Object[] array) ? Arrays.asList(array) : null;
	}

	private boolean arrives(JavaType declared, Object value) {
		Class<?> actual = (value instanceof Enum<?> constant) ? constant.getDeclaringClass() : value.getClass();
		return this.arrives.computeIfAbsent(new Pair(declared.getRawClass(), actual),
				(pair) -> judge(declared, actual));
	}

	private boolean judge(JavaType declared, Class<?> actual) {
		if (this.families.isFamily(declared.getRawClass())) {
			return SealedFamilies.members(declared.getRawClass()).anyMatch(actual::equals);
		}
		if (this.mappings.isPolymorphic(declared)) {
			return true;
		}
		ValueDeserializer<?> deserializer = this.mappings.deserializer(declared);
		if (deserializer instanceof BeanDeserializer bean && isBuiltByConstructor(bean)) {
			return bean.handledType() == actual;
		}
		// Any other way to read it is the application's own, and may pick the class.
		return !(deserializer instanceof AbstractDeserializer || isUntyped(declared));
	}

	static boolean isBuiltByConstructor(BeanDeserializer bean) {
		ValueInstantiator creator = bean.getValueInstantiator();
		AnnotatedWithParams used = creator.canCreateFromObjectWith() ? creator.getWithArgsCreator()
				: creator.getDefaultCreator();
		return !creator.canCreateUsingDelegate() && used instanceof AnnotatedConstructor;
	}

	private record Pair(Class<?> declared, Class<?> actual) {
	}

}
