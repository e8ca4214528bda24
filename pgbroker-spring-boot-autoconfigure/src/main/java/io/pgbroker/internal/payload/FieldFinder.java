package io.pgbroker.internal.payload;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.bean.BeanDeserializerBase;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.BeanPropertyDefinition;

/**
 * Finds the fields of a type and of all that it holds.
 */
final class FieldFinder {

	private final Mappings mappings;

	private final Set<JavaType> seen = new HashSet<>();

	private final Set<String> names = new TreeSet<>();

	/**
	 * One name can be in several classes, so the names alone may hide a change.
	 */
	private final Set<String> declarations = new TreeSet<>();

	private FieldFinder(Mappings mappings) {
		this.mappings = mappings;
	}

	static PayloadFields find(Mappings mappings, JavaType type) {
		FieldFinder finder = new FieldFinder(mappings);
		finder.visit(type);
		return new PayloadFields(finder.names, String.join(",", finder.declarations).hashCode());
	}

	private void visit(JavaType type) {
		if (!this.seen.add(type)) {
			return;
		}
		type.getBindings().getTypeParameters().forEach(this::visit);
		if (type.getContentType() != null) {
			visit(type.getContentType());
		}
		if (type.isPrimitive() || type.isArrayType() || Mappings.isOfJdk(type.getRawClass())) {
			return;
		}
		try {
			SealedFamilies.members(type.getRawClass()).map(this.mappings::type).forEach(this::visit);
			this.mappings.namedSubtypes(type).forEach(this::visit);
			visitFields(type);
		}
		catch (RuntimeException | StackOverflowError ignored) {
			// A property with a deserializer of its own may have a type that the mapper
			// cannot read. No field of that type is matched by name.
		}
	}

	private void visitFields(JavaType type) {
		FieldNames fields = this.mappings.fieldNames(type);
		if (fields != null) {
			for (String name : fields.readable()) {
				this.names.add(name);
				this.declarations.add(type.toCanonical() + "." + name);
			}
			fields.properties().forEach((property) -> visitProperty(type, property));
		}
		// Annotations may have it read as another type than the declared one.
		ValueDeserializer<?> deserializer = this.mappings.deserializer(type);
		if (deserializer instanceof BeanDeserializerBase bean) {
			bean.properties().forEachRemaining((property) -> visit(property.getType()));
			if (bean.getValueInstantiator().canCreateUsingDelegate()) {
				visit(this.mappings.delegateType(bean));
			}
		}
	}

	private void visitProperty(JavaType owner, BeanPropertyDefinition property) {
		JavaType type = property.getPrimaryType();
		this.declarations.add(owner.toCanonical() + "." + property.getInternalName() + ":" + type.toCanonical());
		visit(type);
		AnnotatedMember member = property.getPrimaryMember();
		JsonSubTypes subtypes = (member != null) ? member.getAnnotation(JsonSubTypes.class) : null;
		if (subtypes != null) {
			Arrays.stream(subtypes.value()).forEach((subtype) -> visit(this.mappings.type(subtype.value())));
		}
	}

}
