package io.pgbroker.internal.payload;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.BeanPropertyDefinition;
import tools.jackson.databind.util.NameTransformer;

import org.springframework.util.StringUtils;

/**
 * The names under which one class's fields may have been stored.
 */
final class FieldNames {

	/**
	 * The index of a name that is known, but is none of the fields that should be there.
	 */
	static final int NO_FIELD = -1;

	private final Mappings mappings;

	private final MapperConfig<?> config;

	private final List<String> fields = new ArrayList<>();

	private final Set<String> readable = new HashSet<>();

	private final List<BeanPropertyDefinition> properties = new ArrayList<>();

	private final Map<String, Name> exact = new HashMap<>();

	/**
	 * By the name's letters and digits. Empty where two fields have the same.
	 */
	private final Map<String, Optional<Name>> loose = new HashMap<>();

	/**
	 * Describe a class.
	 * @param read the description of the class, or of its builder
	 */
	FieldNames(Mappings mappings, MapperConfig<?> config, JavaType type, BeanDescription read) {
		this.mappings = mappings;
		this.config = config;
		addProperties(read, mappings.asWritten(type), NameTransformer.NOP);
		this.exact.putIfAbsent(SealedFamilies.NAME_FIELD, new Name(SealedFamilies.NAME_FIELD, NO_FIELD));
	}

	private void addProperties(BeanDescription read, BeanDescription written, NameTransformer prefix) {
		Set<String> stored = written.findProperties()
			.stream()
			.map(BeanPropertyDefinition::getName)
			.collect(Collectors.toSet());
		Set<String> ignored = ignoredNames(read);
		Predicate<BeanPropertyDefinition> isStored = (property) -> stored.contains(property.getName())
				&& !ignored.contains(property.getName()) && !isSetUnderAnotherName(property, read);
		for (List<BeanPropertyDefinition> twins : byDatum(read)) {
			BeanPropertyDefinition property = twins.stream().filter(isStored).findFirst().orElse(twins.get(0));
			this.properties.add(property);
			NameTransformer unwrapping = unwrapping(property);
			if (unwrapping != null) {
				JavaType inner = property.getPrimaryType();
				addProperties(this.mappings.asRead(inner), this.mappings.asWritten(inner),
						NameTransformer.chainedTransformer(prefix, unwrapping));
			}
			else {
				addField(prefix.transform(property.getName()), isStored.test(property), twins, prefix);
			}
		}
		// A computed getter's value is stored too, and so may be a polymorphic one's
		// kind.
		Stream
			.of(stored.stream(), ignored.stream(), kindFields(read),
					Stream.ofNullable(read.getObjectIdInfo()).map((id) -> id.getPropertyName().getSimpleName()))
			.flatMap((names) -> names)
			.map(prefix::transform)
			.filter((name) -> !this.exact.containsKey(name) && !this.loose.containsKey(letters(name)))
			.forEach((name) -> add(name, new Name(name, NO_FIELD)));
	}

	/**
	 * Whether a private field is the one behind another property, as {@code isActive} is
	 * behind {@code setActive}. Stored JSON that has only that property lacks nothing.
	 */
	private static boolean isSetUnderAnotherName(BeanPropertyDefinition property, BeanDescription read) {
		return property.hasField() && !property.getField().isPublic() && !property.hasGetter() && !property.hasSetter()
				&& !property.hasConstructorParameter() && !property.isExplicitlyIncluded()
				&& read.findProperties()
					.stream()
					.anyMatch((other) -> !other.hasField() && other.couldDeserialize()
							&& other.getRawPrimaryType() == property.getRawPrimaryType()
							&& letters(property.getInternalName()).contains(letters(other.getInternalName())));
	}

	/**
	 * Return the properties that can be set. Jackson may take a field such as
	 * {@code eMail} and its {@code setEMail} for two, which are put together here.
	 */
	private static Collection<List<BeanPropertyDefinition>> byDatum(BeanDescription read) {
		Map<String, List<BeanPropertyDefinition>> byField = new LinkedHashMap<>();
		for (BeanPropertyDefinition property : read.findProperties()) {
			String own = property.getInternalName();
			Optional<String> field = read.findProperties()
				.stream()
				.filter((other) -> !property.hasField() && other.hasField())
				.map(BeanPropertyDefinition::getInternalName)
				.filter(own::equalsIgnoreCase)
				.findFirst();
			if (property.couldDeserialize()) {
				byField.computeIfAbsent(field.orElse(own), (name) -> new ArrayList<>()).add(property);
			}
		}
		return byField.values();
	}

	private void addField(String current, boolean isStored, List<BeanPropertyDefinition> twins,
			NameTransformer prefix) {
		if (isStored && !this.fields.contains(current)) {
			this.fields.add(current);
		}
		Name name = new Name(current, this.fields.indexOf(current));
		for (BeanPropertyDefinition twin : twins) {
			addReadable(prefix.transform(twin.getName()), name);
			twin.findAliases().forEach((alias) -> addReadable(prefix.transform(alias.getSimpleName()), name));
		}
	}

	private void addReadable(String spelling, Name name) {
		this.readable.add(letters(spelling));
		add(spelling, name);
	}

	private void add(String spelling, Name name) {
		this.exact.merge(spelling, name, (first, second) -> spelling.equals(second.current()) ? second : first);
		this.loose.merge(letters(spelling), Optional.of(name),
				(first, second) -> first.equals(second) ? first : Optional.empty());
	}

	private Set<String> ignoredNames(BeanDescription read) {
		Set<String> ignored = new HashSet<>(read.getIgnoredPropertyNames());
		JsonIgnoreProperties.Value listed = this.config.getDefaultPropertyIgnorals(read.getBeanClass(),
				read.getClassInfo());
		if (listed != null) {
			// With both allowed, a listed field is stored and read like any other.
			ignored.addAll((listed.getAllowGetters() && listed.getAllowSetters()) ? Set.of() : listed.getIgnored());
		}
		return ignored;
	}

	private @Nullable NameTransformer unwrapping(BeanPropertyDefinition property) {
		AnnotatedMember member = property.getPrimaryMember();
		return (member != null)
				? this.config.getAnnotationIntrospector().findUnwrappingNameTransformer(this.config, member) : null;
	}

	private static Stream<String> kindFields(BeanDescription read) {
		return Stream
			.concat(Stream.of(read.getClassInfo()),
					read.findProperties().stream().map(BeanPropertyDefinition::getPrimaryMember))
			.filter(Objects::nonNull)
			.flatMap((annotated) -> Stream.ofNullable(annotated.getAnnotation(JsonTypeInfo.class)))
			.map(JsonTypeInfo::property);
	}

	/**
	 * Every naming strategy changes only letter case and separators.
	 */
	static String letters(String name) {
		return StringUtils.deleteAny(name, "_-. ").toLowerCase(Locale.ROOT);
	}

	@Nullable Name exactly(String stored) {
		return this.exact.get(stored);
	}

	@Nullable Name inAnySpelling(String stored) {
		return this.loose.getOrDefault(letters(stored), Optional.empty()).orElse(null);
	}

	/**
	 * Return the fields that an instance is stored with.
	 */
	List<String> fields() {
		return this.fields;
	}

	/**
	 * Return the {@link #letters} of each name whose value reaches an instance.
	 */
	Set<String> readable() {
		return this.readable;
	}

	/**
	 * Return the properties that can be set.
	 */
	List<BeanPropertyDefinition> properties() {
		return this.properties;
	}

	/**
	 * What a stored name stands for.
	 *
	 * @param current the name that the mapper reads it under now
	 * @param field its index in {@link #fields()}, or {@link #NO_FIELD}
	 */
	record Name(String current, int field) {
	}

}
