package io.pgbroker;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

import org.jspecify.annotations.Nullable;

/**
 * A payload as the {@link PayloadCodec} wrote it. Its {@link #toString()} leaves the
 * content out, so that logging a {@link Job} leaks nothing.
 */
public final class JobPayload {

	private final byte[] bytes;

	public JobPayload(byte[] bytes) {
		this.bytes = bytes.clone();
	}

	/**
	 * Return the stored bytes.
	 * @return a copy of the bytes
	 */
	public byte[] bytes() {
		return this.bytes.clone();
	}

	/**
	 * Return the stored bytes as UTF-8 text.
	 * @return the text, which is JSON with the default codec
	 */
	public String text() {
		return new String(this.bytes, StandardCharsets.UTF_8);
	}

	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof JobPayload payload && Arrays.equals(this.bytes, payload.bytes);
	}

	@Override
	public int hashCode() {
		return Arrays.hashCode(this.bytes);
	}

	@Override
	public String toString() {
		return this.bytes.length + " bytes";
	}

}
