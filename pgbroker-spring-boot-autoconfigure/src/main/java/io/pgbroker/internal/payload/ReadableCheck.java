package io.pgbroker.internal.payload;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.AbstractDeserializer;
import tools.jackson.databind.deser.ValueInstantiator;
import tools.jackson.databind.deser.bean.BeanDeserializerBase;
import tools.jackson.databind.deser.impl.UnsupportedTypeDeserializer;
import tools.jackson.databind.deser.std.ContainerDeserializerBase;
import tools.jackson.databind.deser.std.ReferenceTypeDeserializer;

/**
 * Refuses a type whose values could be stored, but never read again.
 */
record ReadableCheck(Mappings mappings, SealedFamilies families) {

	/**
	 * Check a type and all that it holds.
	 * @throws IllegalArgumentException with the class at fault and the remedy
	 */
	void check(JavaType type) {
		try {
			check(type, "", new HashSet<>());
		}
		catch (JacksonException ex) {
			throw new IllegalArgumentException(
					type.toCanonical() + " cannot be read from JSON: " + ex.getOriginalMessage(), ex);
		}
	}

	private void check(JavaType type, String place, Set<JavaType> seen) {
		if (!seen.add(type)) {
			return;
		}
		if (this.families.isFamily(type.getRawClass())) {
			this.families.checkNames(type.getRawClass());
			SealedFamilies.members(type.getRawClass())
				.map(this.mappings::type)
				.filter((member) -> member.hasRawClass(type.getRawClass()) || seen.add(member))
				.forEach((member) -> checkOwn(member, place, seen));
		}
		else if (!this.mappings.isPolymorphic(type)) {
			checkOwn(type, place, seen);
		}
	}

	private void checkOwn(JavaType type, String place, Set<JavaType> seen) {
		ValueDeserializer<?> deserializer = this.mappings.deserializer(type);
		if (deserializer instanceof AbstractDeserializer || deserializer instanceof UnsupportedTypeDeserializer) {
			throw refusal(type, place, "does not say which class to read",
					"Seal it, annotate it with @JsonTypeInfo, or use a concrete class. Mark a field that is no data transient");
		}
		if (type.isReferenceType() && type.getContentType().isReferenceType()) {
			throw refusal(type, place, "holds another optional value, and JSON has only one null", "Use one level");
		}
		if (deserializer instanceof BeanDeserializerBase bean) {
			checkBean(type, bean, place, seen);
		}
		else if (type.isEnumImplType()) {
			checkConstants(type, place);
		}
		else if (deserializer instanceof ContainerDeserializerBase<?> container) {
			// Not the type's own content, which a Map.Entry does not have.
			check(container.getContentType(), place, seen);
		}
		else if (deserializer instanceof ReferenceTypeDeserializer) {
			check(type.getContentType(), place, seen);
		}
	}

	private void checkBean(JavaType type, BeanDeserializerBase bean, String place, Set<JavaType> seen) {
		ValueInstantiator creator = bean.getValueInstantiator();
		boolean fromObject = creator.canCreateUsingDefault() || creator.canCreateFromObjectWith();
		boolean fromValue = creator.canCreateUsingDelegate() || creator.canCreateUsingArrayDelegate()
				|| (creator.canInstantiate()
						&& (type.isAbstract() || !this.mappings.isWrittenAsBean(type.getRawClass())));
		if (!fromObject && !fromValue) {
			throw refusal(type, place, "has no constructor that JSON can be read with",
					"Make it a record, or a static class with a no-argument constructor or a @JsonCreator");
		}
		if (!fromValue) {
			bean.properties().forEachRemaining((property) -> {
				if (property.getMember() != null && !Mappings.hasOwnMapping(property.getMember())
						&& !property.isIgnorable()) {
					check(property.getType(), " in " + type.getRawClass().getName() + "." + property.getName(), seen);
				}
			});
		}
	}

	private void checkConstants(JavaType type, String place) {
		Object[] constants = type.getRawClass().getEnumConstants();
		if (Arrays.stream(constants).map(this.mappings::json).distinct().count() < constants.length) {
			throw refusal(type, place, "has constants that are written alike",
					"Give each its own toString, @JsonValue or @JsonProperty");
		}
	}

	private static IllegalArgumentException refusal(JavaType type, String place, String problem, String remedy) {
		return new IllegalArgumentException(
				"The type " + type.getRawClass().getName() + place + " " + problem + ". " + remedy + ".");
	}

}
