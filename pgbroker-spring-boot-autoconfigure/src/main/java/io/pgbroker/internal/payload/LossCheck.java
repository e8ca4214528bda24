package io.pgbroker.internal.payload;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

import com.fasterxml.jackson.annotation.JsonProperty;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.AnnotatedField;
import tools.jackson.databind.introspect.AnnotatedMethod;
import tools.jackson.databind.introspect.BeanPropertyDefinition;
import tools.jackson.databind.ser.BeanPropertyWriter;
import tools.jackson.databind.ser.ValueSerializerModifier;

/**
 * Looks at each class when it is first written. It refuses one whose state cannot all be
 * stored, and has the values checked of only those properties that may hold another class
 * than they declare.
 */
@SuppressWarnings("serial")
final class LossCheck extends ValueSerializerModifier {

	private final DeclaredTypeCheck declaredTypes;

	LossCheck(DeclaredTypeCheck declaredTypes) {
		this.declaredTypes = declaredTypes;
	}

	@Override
	public List<BeanPropertyWriter> changeProperties(SerializationConfig config, BeanDescription.Supplier bean,
			List<BeanPropertyWriter> properties) {
		refuseUnwritten(config, bean.get());
		boolean erased = bean.getType().getBindings().isEmpty() && bean.getBeanClass().getTypeParameters().length > 0;
		Set<String> computed = bean.get()
			.findProperties()
			.stream()
			.filter((property) -> !property.hasField() && !property.hasSetter() && !property.hasConstructorParameter())
			.map(BeanPropertyDefinition::getName)
			.collect(Collectors.toSet());
		properties.replaceAll((property) -> (!computed.contains(property.getName()) && needsCheck(property, erased))
				? new CheckedProperty(property, this.declaredTypes) : property);
		return properties;
	}

	private static boolean needsCheck(BeanPropertyWriter property, boolean erased) {
		// Only the reader knows what a type variable stands for.
		boolean unknown = ErasedValueSerializer.isGeneric(property)
				&& (erased || Mappings.innermost(property.getType()).isJavaLangObject());
		return property.getClass() == BeanPropertyWriter.class && !unknown
				&& DeclaredTypeCheck.isNeededFor(property.getType()) && !Mappings.hasOwnMapping(property.getMember())
				&& !property.getMember().hasAnnotation(JsonSerialize.class);
	}

	private static void refuseUnwritten(SerializationConfig config, BeanDescription bean) {
		AnnotatedClass type = bean.getClassInfo();
		boolean seesFields = PayloadIntrospector.seesFieldsOf(type);
		Set<String> written = bean.findProperties()
			.stream()
			.filter(BeanPropertyDefinition::couldSerialize)
			.map(BeanPropertyDefinition::getInternalName)
			.collect(Collectors.toSet());
		Set<String> ignored = Mappings.listedAsIgnored(config, type);
		for (AnnotatedField field : type.fields()) {
			boolean isState = !field.isTransient() && PayloadIntrospector.isReachable(field.getAnnotated())
					&& !written.contains(field.getName()) && !ignored.contains(field.getName())
					&& !config.getAnnotationIntrospector().hasIgnoreMarker(config, field);
			if (isState && isWriteOnly(type, field)) {
				throw refusal(field, "is WRITE_ONLY", "Remove that");
			}
			if (isState && !seesFields) {
				throw refusal(field, "has no getter", "Add one");
			}
		}
	}

	private static boolean isWriteOnly(AnnotatedClass type, AnnotatedField field) {
		Stream<AnnotatedMethod> accessors = StreamSupport.stream(type.memberMethods().spliterator(), false)
			.filter((method) -> method.getName().matches("(?i)(get|set|is)?" + Pattern.quote(field.getName())));
		return Stream.concat(Stream.of(field), accessors)
			.map((member) -> member.getAnnotation(JsonProperty.class))
			.anyMatch((property) -> property != null && property.access() == JsonProperty.Access.WRITE_ONLY);
	}

	private static IllegalArgumentException refusal(AnnotatedField field, String problem, String remedy) {
		return new IllegalArgumentException("The field " + field.getDeclaringClass().getName() + "." + field.getName()
				+ " " + problem + ", so its value would be lost. " + remedy + ", or leave it out with @JsonIgnore.");
	}

	private static final class CheckedProperty extends BeanPropertyWriter {

		private final DeclaredTypeCheck check;

		private final String place;

		CheckedProperty(BeanPropertyWriter property, DeclaredTypeCheck check) {
			this(property, property.getFullName(), check);
		}

		private CheckedProperty(BeanPropertyWriter property, PropertyName name, DeclaredTypeCheck check) {
			super(property, name);
			this.check = check;
			this.place = " in " + getMember().getDeclaringClass().getName() + "." + getMember().getName();
		}

		@Override
		protected BeanPropertyWriter _new(PropertyName name) {
			return new CheckedProperty(this, name, this.check);
		}

		@Override
		public void serializeAsProperty(Object bean, JsonGenerator json, SerializationContext context)
				throws Exception {
			this.check.check(getType(), get(bean), this.place);
			super.serializeAsProperty(bean, json, context);
		}

	}

}
