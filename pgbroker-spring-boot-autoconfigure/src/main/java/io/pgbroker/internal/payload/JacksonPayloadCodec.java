package io.pgbroker.internal.payload;

import java.lang.reflect.Type;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

import io.pgbroker.PayloadCodec;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.util.function.SingletonSupplier;

/**
 * JSON, through copies of the application's mapper. {@link MapperSettings} says how they
 * differ from it.
 */
public final class JacksonPayloadCodec implements PayloadCodec {

	private final JsonMapper jobs;

	private final Supplier<JsonMapper> messages;

	private final SealedFamilies families;

	private final ReadableCheck readable;

	private final DeclaredTypeCheck declaredTypes;

	private final Map<Type, JavaType> readableTypes = new ConcurrentHashMap<>();

	/**
	 * The classes of which a value has been written and read back.
	 */
	private final Set<Class<?>> tried = ConcurrentHashMap.newKeySet();

	private final Map<Type, ObjectReader> readers = new ConcurrentHashMap<>();

	public JacksonPayloadCodec(JsonMapper application) {
		this.families = new SealedFamilies(new Mappings(() -> application));
		Mappings mappings = new Mappings(this::jobs);
		this.readable = new ReadableCheck(mappings, this.families);
		this.declaredTypes = new DeclaredTypeCheck(mappings, this.families);
		MapperSettings settings = new MapperSettings(application, this.families);
		this.jobs = settings.forJobs(mappings, this.declaredTypes);
		this.messages = SingletonSupplier.of(settings::forMessages)::obtain;
	}

	private JsonMapper jobs() {
		return this.jobs;
	}

	@Override
	public byte[] encode(Object payload) {
		return this.jobs.writeValueAsBytes(ErasedValueSerializer.root(payload));
	}

	byte[] encodeUnchecked(Object payload, long maxBytes) {
		return BoundedBuffer.write(this.jobs.writer(), ErasedValueSerializer.root(payload), maxBytes);
	}

	byte[] encode(Object payload, Type readAs, long maxBytes) {
		JavaType type = checkReadable(readAs);
		this.declaredTypes.checkRoot(type, payload);
		// A member that is no JSON object, such as an enum, is named only for its family.
		byte[] bytes = (this.families.isFamily(type.getRawClass()) && !type.hasGenericTypes())
				? BoundedBuffer.write(this.jobs.writerFor(type), payload, maxBytes)
				: encodeUnchecked(payload, maxBytes);
		if (!this.tried.contains(payload.getClass())) {
			tryReading(bytes, readAs);
			this.tried.add(payload.getClass());
		}
		return bytes;
	}

	/**
	 * Finds what no look at the class can, such as a {@code @JsonFormat} pattern that
	 * leaves out what reading needs.
	 */
	private void tryReading(byte[] bytes, Type type) {
		try {
			decode(bytes, type);
		}
		catch (JacksonException ex) {
			throw new IllegalArgumentException("What was written cannot be read back: " + ex.getMessage(), ex);
		}
	}

	byte[] encodeMessage(Object value, long maxBytes) {
		return BoundedBuffer.write(this.messages.get().writer(), ErasedValueSerializer.root(value), maxBytes);
	}

	JavaType checkReadable(Type type) {
		JavaType checked = this.readableTypes.get(type);
		if (checked == null) {
			checked = this.jobs.constructType(type);
			this.readable.check(checked);
			this.readableTypes.put(type, checked);
		}
		return checked;
	}

	PayloadFields fieldsOf(Type type) {
		return FieldFinder.find(new Mappings(this::jobs), this.jobs.constructType(type));
	}

	@Override
	public Object decode(byte[] bytes, Type type) {
		return this.readers.computeIfAbsent(type, (key) -> this.jobs.readerFor(this.jobs.constructType(key)))
			.readValue(bytes);
	}

}
