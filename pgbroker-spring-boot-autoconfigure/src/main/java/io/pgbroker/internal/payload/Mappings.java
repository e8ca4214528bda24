package io.pgbroker.internal.payload;

import java.io.Writer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

import com.fasterxml.jackson.annotation.JacksonInject;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.bean.BeanDeserializerBase;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.ClassIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.ser.bean.BeanSerializerBase;
import tools.jackson.databind.ser.impl.UnknownSerializer;

/**
 * Asks a mapper how it would read and write a type. The answers are slow, so ask once for
 * each class.
 */
final class Mappings {

	private final Supplier<JsonMapper> mapper;

	Mappings(Supplier<JsonMapper> mapper) {
		this.mapper = mapper;
	}

	JavaType type(Class<?> type) {
		return this.mapper.get().constructType(type);
	}

	ValueDeserializer<?> deserializer(JavaType type) {
		ValueDeserializer<?> deserializer = reading((context) -> context.findContextualValueDeserializer(type, null));
		return (deserializer instanceof FieldMatchingDeserializer matching) ? matching.getDelegatee() : deserializer;
	}

	/**
	 * Return the names of a type's fields, if it is read field by field.
	 */
	@Nullable FieldNames fieldNames(JavaType type) {
		ValueDeserializer<?> deserializer = reading((context) -> context.findContextualValueDeserializer(type, null));
		return (deserializer instanceof FieldMatchingDeserializer matching) ? matching.names() : null;
	}

	/**
	 * Return the type that a delegating creator takes.
	 */
	JavaType delegateType(BeanDeserializerBase bean) {
		return bean.getValueInstantiator().getDelegateType(this.mapper.get().deserializationConfig());
	}

	/**
	 * Return the subtypes that annotations or modules have listed for a type.
	 */
	List<JavaType> namedSubtypes(JavaType type) {
		MapperConfig<?> config = this.mapper.get().deserializationConfig();
		return config.getSubtypeResolver()
			.collectAndResolveSubtypesByTypeId(config,
					config.classIntrospectorInstance().introspectClassAnnotations(type))
			.stream()
			.map((subtype) -> type(subtype.getType()))
			.toList();
	}

	/**
	 * Whether values of the type are stored with the name of their class or kind.
	 */
	boolean isPolymorphic(JavaType type) {
		return reading((context) -> context.findTypeDeserializer(type) != null);
	}

	private <T> T reading(Function<DeserializationContext, T> question) {
		try (JsonParser parser = this.mapper.get().createParser("")) {
			return question.apply((DeserializationContext) parser.objectReadContext());
		}
	}

	boolean isWrittenAsBean(Class<?> type) {
		try (JsonGenerator generator = this.mapper.get().createGenerator(Writer.nullWriter())) {
			ValueSerializer<?> serializer = ((SerializationContext) generator.objectWriteContext())
				.findValueSerializer(type);
			return serializer instanceof BeanSerializerBase || serializer instanceof UnknownSerializer;
		}
	}

	String json(Object value) {
		return this.mapper.get().writeValueAsString(value);
	}

	BeanDescription asWritten(JavaType type) {
		ClassIntrospector classes = this.mapper.get().serializationConfig().classIntrospectorInstance();
		return classes.introspectForSerialization(type, classes.introspectClassAnnotations(type));
	}

	BeanDescription asRead(JavaType type) {
		ClassIntrospector classes = this.mapper.get().deserializationConfig().classIntrospectorInstance();
		return classes.introspectForDeserialization(type, classes.introspectClassAnnotations(type));
	}

	/**
	 * Whether a property's own annotations say how its value is read, whatever its type.
	 */
	static boolean hasOwnMapping(Annotated member) {
		return member.hasAnnotation(JsonTypeInfo.class) || member.hasAnnotation(JacksonInject.class)
				|| member.hasAnnotation(JsonDeserialize.class);
	}

	/**
	 * Return the names in a class's {@code @JsonIgnoreProperties} that are not written.
	 */
	static Set<String> listedAsIgnored(MapperConfig<?> config, AnnotatedClass type) {
		JsonIgnoreProperties.Value listed = config.getDefaultPropertyIgnorals(type.getRawType(), type);
		return (listed != null) ? listed.findIgnoredForSerialization() : Set.of();
	}

	/**
	 * Return what a collection, map, array or optional holds in the end.
	 */
	static JavaType innermost(JavaType type) {
		JavaType content = type;
		Set<JavaType> seen = new HashSet<>();
		while (content.getContentType() != null && seen.add(content)) {
			content = content.getContentType();
		}
		return content;
	}

	static boolean isOfJdk(Class<?> type) {
		return type.getName().startsWith("java.");
	}

}
