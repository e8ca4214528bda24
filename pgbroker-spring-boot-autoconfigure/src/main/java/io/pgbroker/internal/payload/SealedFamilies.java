package io.pgbroker.internal.payload;

import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

import com.fasterxml.jackson.annotation.JsonTypeName;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.AbstractDeserializer;
import tools.jackson.databind.deser.bean.BeanDeserializer;

/**
 * Sealed types that the application's mapper cannot tell apart. Their members are stored
 * with a name, which is looked up among the permitted classes and nowhere else.
 */
final class SealedFamilies {

	/**
	 * The JSON field that holds a member's name.
	 */
	static final String NAME_FIELD = "@type";

	private final Mappings application;

	private final Map<Class<?>, Boolean> families = new ConcurrentHashMap<>();

	SealedFamilies(Mappings application) {
		this.application = application;
	}

	boolean isFamily(Class<?> type) {
		return type.isSealed() && this.families.computeIfAbsent(type, this::needsNames);
	}

	private boolean needsNames(Class<?> sealed) {
		JavaType type = this.application.type(sealed);
		if (sealed.isEnum() || Mappings.isOfJdk(sealed) || this.application.isPolymorphic(type)) {
			return false;
		}
		ValueDeserializer<?> deserializer = this.application.deserializer(type);
		return deserializer instanceof AbstractDeserializer || (!type.isAbstract()
				&& deserializer instanceof BeanDeserializer bean && DeclaredTypeCheck.isBuiltByConstructor(bean));
	}

	/**
	 * Whether the class is in a family, and is written as a JSON object that has room for
	 * its name.
	 */
	boolean isNamedMember(Class<?> type) {
		return Stream.concat(Stream.ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()))
			.anyMatch(this::isFamily) && this.application.isWrittenAsBean(type)
				&& !this.application.isPolymorphic(this.application.type(type));
	}

	/**
	 * Return the classes whose instances a family can hold.
	 */
	static Stream<Class<?>> members(Class<?> family) {
		Stream<Class<?>> own = (family.isEnum() || !Modifier.isAbstract(family.getModifiers())) ? Stream.of(family)
				: Stream.empty();
		return (family.isSealed() && !family.isEnum())
				? Stream.concat(own, Arrays.stream(family.getPermittedSubclasses()).flatMap(SealedFamilies::members))
					.distinct()
				: own;
	}

	/**
	 * Refuse a family in which one name could stand for two classes.
	 */
	void checkNames(Class<?> family) {
		Map<String, Class<?>> byName = new HashMap<>();
		members(family).forEach((member) -> {
			JsonTypeName given = this.application.asWritten(this.application.type(member))
				.getClassAnnotations()
				.get(JsonTypeName.class);
			Class<?> twin = byName.put((given != null) ? given.value() : member.getSimpleName(), member);
			if (twin != null) {
				throw new IllegalArgumentException(
						twin.getName() + " and " + member.getName() + " would be stored under one name in the sealed "
								+ family.getName() + ". Give each its own with @JsonTypeName.");
			}
		});
	}

}
