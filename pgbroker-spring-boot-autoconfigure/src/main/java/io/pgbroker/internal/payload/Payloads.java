package io.pgbroker.internal.payload;

import java.lang.reflect.Type;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

import io.pgbroker.InvalidJobException;
import io.pgbroker.JobPayload;
import io.pgbroker.PayloadCodec;
import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/**
 * Every value that pgbroker stores goes through here: payloads, results and messages. The
 * checks need to know how a value is read, so a codec of the application's own gets none.
 */
public final class Payloads {

	private final PayloadCodec codec;

	private final @Nullable JacksonPayloadCodec json;

	public Payloads(PayloadCodec codec) {
		this.codec = codec;
		this.json = (codec instanceof JacksonPayloadCodec jackson) ? jackson : null;
	}

	/**
	 * Encode a value that pgbroker will decode again.
	 * @param readAs the type that it will be decoded as, if that is known
	 * @throws IllegalArgumentException if it would not arrive as it is
	 * @throws TooLargeException if it has more than {@code maxBytes}
	 */
	public byte[] encode(Object value, @Nullable Type readAs, long maxBytes) {
		return refusing(() -> {
			if (this.json == null) {
				return encodeWithOwnCodec(value, maxBytes);
			}
			return (readAs != null) ? this.json.encode(value, readAs, maxBytes)
					: this.json.encodeUnchecked(value, maxBytes);
		});
	}

	/**
	 * A mock gives {@code null} until its test stubs it, and schedules without a payload
	 * are declared before that. An empty map has nothing to lose.
	 */
	private byte[] encodeWithOwnCodec(Object value, long maxBytes) {
		byte[] bytes = this.codec.encode(value);
		if (bytes == null) {
			Assert.state(value instanceof Map<?, ?> map && map.isEmpty(), "The PayloadCodec returned null.");
			return new byte[0];
		}
		TooLargeException.check(bytes.length, maxBytes);
		return bytes;
	}

	/**
	 * Encode a value for other programs to read.
	 * @throws IllegalArgumentException if a part of it would be left out
	 * @throws TooLargeException if it has more than {@code maxBytes}
	 */
	public byte[] encodeMessage(Object value, long maxBytes) {
		return refusing(() -> (this.json != null) ? this.json.encodeMessage(value, maxBytes)
				: encodeWithOwnCodec(value, maxBytes));
	}

	/**
	 * Encode what someone has typed in place of a stored payload.
	 * @throws InvalidJobException if the codec could not have written it
	 * @throws TooLargeException if it has more than {@code maxBytes}
	 */
	public byte[] encodeTyped(String text, JobPayload replaced, long maxBytes) {
		if (!StandardCharsets.UTF_8.newEncoder().canEncode(text)) {
			throw new InvalidJobException("The new payload contains a broken surrogate, which UTF-8 cannot hold.");
		}
		byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
		TooLargeException.check(bytes.length, maxBytes);
		if (this.json != null) {
			PayloadText.parse("The new payload", text);
		}
		else if (!PayloadText.isText(replaced)) {
			throw new InvalidJobException("The application's PayloadCodec did not write this job's payload as text, "
					+ "so text cannot replace it. Enqueue a new job, and cancel this one.");
		}
		return bytes;
	}

	/**
	 * Refuse a type that no stored value could be decoded as.
	 * @throws IllegalArgumentException with the class at fault and the remedy
	 */
	public void checkReadable(Type type) {
		if (this.json != null && type != JobPayload.class) {
			this.json.checkReadable(type);
		}
	}

	/**
	 * Return the fields that decoding as this type reads.
	 */
	public PayloadFields fieldsOf(@Nullable Type type) {
		return (this.json != null && type != null && type != JobPayload.class) ? this.json.fieldsOf(type)
				: PayloadFields.NONE;
	}

	/**
	 * Decode a value, and tell which of its stored fields the type does not know.
	 * @param dropped gets their names, in the form of {@link PayloadFields#names()}
	 */
	public Object decode(byte[] bytes, Type type, Set<String> dropped) {
		return DroppedFields.collect(dropped, () -> decode(bytes, type));
	}

	public Object decode(byte[] bytes, Type type) {
		return (type == JobPayload.class) ? new JobPayload(bytes) : this.codec.decode(bytes, type);
	}

	@SuppressWarnings("unchecked")
	public <T> T decode(byte[] bytes, Class<T> type) {
		// Not Class.cast, which knows no primitives.
		return (T) decode(bytes, (Type) type);
	}

	private static byte[] refusing(Supplier<byte[]> encoding) {
		try {
			return encoding.get();
		}
		catch (TooLargeException ex) {
			throw ex;
		}
		catch (RuntimeException | StackOverflowError ex) {
			throw new IllegalArgumentException(ex.getMessage(), ex);
		}
	}

}
