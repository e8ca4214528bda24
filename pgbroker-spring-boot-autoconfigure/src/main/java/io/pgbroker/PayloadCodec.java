package io.pgbroker;

import java.lang.reflect.Type;

/**
 * Turns payloads into bytes and back. The default writes JSON with the application's
 * {@code JsonMapper}; declare a bean of this type to replace it. It must be thread-safe,
 * and able to read what stored jobs were written with.
 */
public interface PayloadCodec {

	/**
	 * Encode a payload. Throwing refuses the job.
	 * @param payload the payload
	 * @return the bytes to store
	 */
	byte[] encode(Object payload);

	/**
	 * Decode a payload. Throwing fails the attempt, unless a newer node may read it.
	 * @param bytes the stored bytes
	 * @param type the generic type of the handler's parameter
	 * @return the payload
	 */
	Object decode(byte[] bytes, Type type);

}
