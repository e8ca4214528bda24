package io.pgbroker.internal.payload;

import java.text.DateFormat;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Set;

import com.fasterxml.jackson.annotation.JsonInclude;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.util.StdDateFormat;

/**
 * Makes the copies of the application's mapper. They keep its modules, annotations and
 * names, and differ only where a value would otherwise change on its way.
 */
record MapperSettings(JsonMapper application, SealedFamilies families) {

	/**
	 * By name, since older releases of Jackson lack some.
	 */
	private static final Set<String> LOSSY_TIME_FEATURES = Set.of("WRITE_DATES_AS_TIMESTAMPS",
			"WRITE_DATE_KEYS_AS_TIMESTAMPS", "WRITE_DURATIONS_AS_TIMESTAMPS", "TRUNCATE_TO_MSECS_ON_READ",
			"TRUNCATE_TO_MSECS_ON_WRITE", "NORMALIZE_DESERIALIZED_ZONE_ID");

	/**
	 * For messages. Their readers expect the application's formats, and take a missing
	 * field for null.
	 */
	JsonMapper forMessages() {
		return copy(new PayloadIntrospector(this.families))
			.changeDefaultPropertyInclusion((inclusion) -> JsonInclude.Value.construct(
					omittingOnlyNull(inclusion.getValueInclusion()), omittingOnlyNull(inclusion.getContentInclusion())))
			.addModule(new SimpleModule(PrivateFieldCheck.class.getName())
				.setSerializerModifier(new PrivateFieldCheck(new Mappings(this::application))))
			.build();
	}

	private static JsonInclude.Include omittingOnlyNull(JsonInclude.Include inclusion) {
		return (inclusion == JsonInclude.Include.NON_EMPTY || inclusion == JsonInclude.Include.NON_DEFAULT)
				? JsonInclude.Include.NON_ABSENT : inclusion;
	}

	/**
	 * For payloads and results, which this mapper also reads.
	 */
	JsonMapper forJobs(Mappings mappings, DeclaredTypeCheck declaredTypes) {
		JsonMapper.Builder builder = copy(new PayloadIntrospector.ForJobs(this.families));
		writeEverything(builder);
		writeTimesWhole(builder);
		writeEnumsByName(builder);
		readWhatWasWritten(builder);
		return builder
			.addModule(new SimpleModule(JacksonPayloadCodec.class.getName())
				.addAbstractTypeMapping(Set.class, LinkedHashSet.class)
				.setSerializerModifier(new LossCheck(declaredTypes))
				.setDeserializerModifier(FieldMatchingDeserializer.aroundBeans(mappings)))
			.addModule(ExactNumbers.module())
			.build();
	}

	private JsonMapper.Builder copy(PayloadIntrospector introspector) {
		return this.application.rebuild()
			.enable(MapperFeature.CAN_OVERRIDE_ACCESS_MODIFIERS)
			.disable(MapperFeature.USE_STATIC_TYPING)
			.disable(SerializationFeature.INDENT_OUTPUT)
			.disable(DateTimeFeature.WRITE_DATES_WITH_CONTEXT_TIME_ZONE)
			.enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
			.addModule(ErasedValueSerializer.module())
			.addModule(new SimpleModule(PayloadIntrospector.class.getName()) {
				@Override
				public void setupModule(SetupContext context) {
					context.insertAnnotationIntrospector(introspector);
				}
			});
	}

	private void writeEverything(JsonMapper.Builder builder) {
		builder.enable(SerializationFeature.WRITE_EMPTY_JSON_ARRAYS)
			.enable(JsonNodeFeature.WRITE_NULL_PROPERTIES)
			.disable(SerializationFeature.WRITE_SINGLE_ELEM_ARRAYS_UNWRAPPED,
					SerializationFeature.WRITE_SELF_REFERENCES_AS_NULL, SerializationFeature.FAIL_ON_EMPTY_BEANS)
			.disable(JsonWriteFeature.WRITE_NUMBERS_AS_STRINGS)
			.enable(JsonWriteFeature.WRITE_NAN_AS_STRINGS, JsonWriteFeature.QUOTE_PROPERTY_NAMES)
			.disable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
			.configure(SerializationFeature.WRAP_ROOT_VALUE,
					this.application.isEnabled(DeserializationFeature.UNWRAP_ROOT_VALUE));
	}

	private void writeTimesWhole(JsonMapper.Builder builder) {
		Arrays.stream(DateTimeFeature.values())
			.filter((feature) -> LOSSY_TIME_FEATURES.contains(feature.name()))
			.forEach(builder::disable);
		builder.disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE);
		DateFormat dates = this.application.deserializationConfig().getDateFormat();
		if (!(dates instanceof StdDateFormat)) {
			builder.defaultDateFormat(new IsoDateFormat(dates));
		}
	}

	private void writeEnumsByName(JsonMapper.Builder builder) {
		builder
			.disable(EnumFeature.WRITE_ENUMS_USING_INDEX, EnumFeature.WRITE_ENUM_KEYS_USING_INDEX,
					EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
			.configure(EnumFeature.WRITE_ENUMS_USING_TO_STRING,
					this.application.deserializationConfig().isEnabled(EnumFeature.READ_ENUMS_USING_TO_STRING));
	}

	/**
	 * What this node does not know is an error, so that a node that does gets the job.
	 */
	private static void readWhatWasWritten(JsonMapper.Builder builder) {
		builder.enable(MapperFeature.ALLOW_FINAL_FIELDS_AS_MUTATORS, MapperFeature.DETECT_PARAMETER_NAMES)
			.disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
					DeserializationFeature.FAIL_ON_IGNORED_PROPERTIES,
					DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES,
					DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES,
					DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
			.enable(DeserializationFeature.FAIL_ON_INVALID_SUBTYPE)
			.disable(EnumFeature.READ_UNKNOWN_ENUM_VALUES_AS_NULL,
					EnumFeature.READ_UNKNOWN_ENUM_VALUES_USING_DEFAULT_VALUE)
			.enable(JsonNodeFeature.READ_NULL_PROPERTIES, JsonNodeFeature.USE_BIG_DECIMAL_FOR_FLOATS)
			.disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES);
	}

}
